// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/retime.h"

#include "convert/derived.h"
#include "file/extension.h"
#include "timeline/choice.h"
#include "timeline/times.h"

/* These describe the old clock, and readers would apply them. The writer makes a new TRACECLOCK. */
static void remove_time_options(struct option_list *list)
{
	static const uint16_t ids[] = { OPTION_DATE, OPTION_OFFSET, OPTION_TSC2NSEC,
					OPTION_TRACECLOCK };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		options_remove(list, ids[i]);
}

static int move_instance(struct trace_header *header, const struct track *track, const char *clock)
{
	struct trace_instance *instance = &header->instances.items[track->index];
	struct time_origin origin =
		extension_get_origin(&track->source->file->header, track->instance);

	if (!origin.clock)
		origin.clock = track->instance->clock;
	origin.bound_ns = track->converted ? track->bound_ns : 0; /* else it is unused and empty */
	TRY(extension_set_origin(header, instance, origin));
	remove_time_options(&instance->options);
	free(instance->clock);
	instance->clock = string_copy(clock);
	return instance->clock ? 0 : -ENOMEM;
}

/* A tsc2nsec file holds cycles and their scale, as one that was recorded so does. */
static int stamp_in_cycles(struct trace_header *header, struct repager *repager)
{
	repager->stamps = STAMP_CYCLES;
	array_for_each(track, &repager->timeline->tracks) {
		if (track->converted)
			repager->scale = timeline_tsc_scale(track);
	}
	if (!repager->scale.mult)
		return fail(ENOLINK, "nothing in the trace gives the TSC's frequency");
	return extension_add_tsc2nsec(header, &header->options, repager->scale);
}

int retime_check(const char *path)
{
	AUTO_TRACE_FILE *file = trace_file_open(path);

	if (!file)
		return error_code();
	if (file_is_mislabelled(file))
		return fail(ENOLINK, "%s does not say which clocks its instances were really on",
			    path);
	return trace_file_refuse_text(file, "change the clock of");
}

int retime(struct trace_header *header, struct repager *repager)
{
	const struct timeline *timeline = repager->timeline;
	const char *clock = timeline_clock_name(timeline->clock);

	remove_time_options(&header->options);
	array_for_each(track, &timeline->tracks)
		TRY(move_instance(header, track, clock));
	repager->stamps = STAMP_TIMELINE;
	return timeline->clock == CLK_TSC ? stamp_in_cycles(header, repager) : 0;
}
