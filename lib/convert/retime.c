// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/retime.h"

#include "convert/derived.h"
#include "file/extension.h"
#include "file/guest_options.h"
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
	struct trace_instance *instance = &header->instances.items[track_place(track)];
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
		if (track->converted && track->source == repager->source)
			repager->scale = timeline_tsc_scale(track);
	}
	if (!repager->scale.mult)
		return fail(ENOLINK, "nothing in the trace gives the TSC's frequency");
	return extension_add_tsc2nsec(header, &header->options, repager->scale);
}

/* A companion is now on its controller's clock, which its own samples say nothing about. */
static int link_to_same_clock(struct trace_header *header, struct companion_link *link,
			      enum clock_id clock)
{
	AUTO_SHIFT_SAMPLES none = {};

	link->clocks = (struct clock_link){ .far_clock = clock,
					    .far_is_host = link->clocks.far_is_host,
					    .is_converted = true };
	array_for_each(instance, &header->instances)
		options_remove(&instance->options, OPTION_CLOCK_SERIES);
	/* KernelShark takes the host from this. */
	for (uint32_t cpu = 0; cpu < header->cpu_count; cpu++)
		TRY(shift_samples_add(&none, cpu, 0, 0));
	return header_set_time_shift(header, link->controller_id, &none);
}

static int update_link(struct trace_header *header, const struct source *source,
		       enum clock_id clock)
{
	struct companion_link link = *source->link;

	options_remove(&header->options, OPTION_TIME_SHIFT);
	if (source->controller)
		TRY(link_to_same_clock(header, &link, clock));
	/* Its cycles are now those of one vCPU, whichever ran the event. */
	link.clocks.vcpus.held &= clock != CLK_TSC;
	return extension_set_link(header, &link);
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
	array_for_each(track, &timeline->tracks) {
		if (track->source == repager->source)
			TRY(move_instance(header, track, clock));
	}
	if (repager->source->link)
		TRY(update_link(header, repager->source, timeline->clock));
	repager->stamps = STAMP_TIMELINE;
	return timeline->clock == CLK_TSC ? stamp_in_cycles(header, repager) : 0;
}
