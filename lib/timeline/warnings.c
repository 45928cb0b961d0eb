// SPDX-License-Identifier: LGPL-2.1-or-later
/* What may make a timeline untrue: in its order, or in what it lacks. */
#include <stdio.h>

#include "base/human.h"
#include "base/log.h"
#include "file/extension.h"
#include "timeline/choice.h"

/* Past this, events that a person would take to be far apart may have changed places. */
#define TRUSTED_BOUND_NS NS_PER_MS
#define NAMED_LIMIT 4
#define DISRUPTION_LIMIT 20

/*
 * A recorder reads the statistics of all instances in one go, so "now" creeps forward through them.
 */
#define STATS_BACK_LIMIT_S 0.005
#define STATS_FORWARD_LIMIT_S 60

bool file_is_mislabelled(const struct trace_file *file)
{
	const struct trace_instance *top = &file->header.instances.items[0];
	const char *previous = NULL;

	/* A tail proves nothing, since convert adds one. Only our recorder stores the boot. */
	if (options_find(&top->options, OPTION_BOOT_ID) || file->header.instances.count < 2)
		return false;
	array_for_each(option, &file->header.options.all) {
		const char *now = option->id == OPTION_CPUSTAT
					  ? strstr((const char *)option->data, "now ts:")
					  : NULL;

		if (!now)
			continue;
		now += strlen("now ts:");
		/* The kernel prints nanosecond clocks as seconds, and the others as integers. */
		bool in_seconds = now[strcspn(now, ".\n")] == '.';
		double moved = previous ? strtod(now, NULL) - strtod(previous, NULL) : 0;

		if (previous && in_seconds != (previous[strcspn(previous, ".\n")] == '.'))
			return true;
		if (in_seconds && (moved < -STATS_BACK_LIMIT_S || moved > STATS_FORWARD_LIMIT_S))
			return true;
		previous = now;
	}
	return false;
}

static void describe_bound(struct buffer *list, const struct timeline *timeline,
			   const struct track *track)
{
	struct time_origin origin =
		extension_get_origin(&track->source->file->header, track->instance);
	const char *clock = origin.clock ? origin.clock : track->instance->clock;

	buffer_add_text(list, list->size ? ", " : "");
	if (timeline->sources.count > 1)
		buffer_printf(list, "%s: ", track->source->file->path);
	buffer_printf(list, "%s (%s) ", instance_label(track->instance),
		      *clock ? clock : "unnamed clock");
	if (track->source->time_shift)
		buffer_add_text(list, "is a guest's, placed with no known bound");
	else if (track->bound_ns == BOUND_UNKNOWN)
		buffer_add_text(list, track->converted || clock_model_map(track->source->model,
									  track->clock)
					      ? "has no known bound"
					      : "is not calibrated");
	else
		buffer_printf(list, "may be off by %s",
			      human_duration((int64_t)MIN(track->bound_ns, INT64_MAX)).text);
}

static void warn_of_bounds(const struct timeline *timeline)
{
	AUTO_BUFFER list = {};
	unsigned count = 0;

	array_for_each(track, &timeline->tracks) {
		bool shown = track->selected && instance_has_data(track->instance);

		if (shown && track->bound_ns > TRUSTED_BOUND_NS &&
		    !file_is_mislabelled(track->source->file) && ++count <= NAMED_LIMIT)
			describe_bound(&list, timeline, track);
	}
	if (count > NAMED_LIMIT)
		buffer_printf(&list, " and %u more", count - NAMED_LIMIT);
	if (count)
		log_warning("the order of events cannot be trusted: %s; see 'ticktrace clocks'",
			    buffer_text(&list));
}

static void warn_of_steps(const struct source *source, enum clock_id clock)
{
	const struct clock_map *map = clock_model_map(source->model, clock);

	if (map && map->segments.count < 2 && map->uncounted_steps)
		log_warning(
			"%s: %s may have jumped and come back between two samples, such as those of start and extract",
			source->file->path, clock_name(clock));
	if (!map || map->segments.count < 2)
		return;
	const struct map_segment *after = &map->segments.items[1];

	log_warning(
		"%s: %s stepped by %s%s after it read %s%s, so times near that may be wrong; see 'ticktrace clocks'",
		source->file->path, clock_name(clock), after->step_ns > 0 ? "+" : "",
		human_duration(after->step_ns).text,
		clock_reading_text(clock, map->knots.items[after->first - 1].on[AXIS_VALUE]).text,
		map->segments.count > 2 ? ", and again later" : "");
}

static void warn_of_source(const struct timeline *timeline, const struct source *source)
{
	unsigned in_use = CLOCK_BIT(timeline->clock);

	if (file_is_mislabelled(source->file))
		log_warning(
			"%s labels every instance %s, but its statistics show different clocks, so their order cannot be trusted; record with ticktrace to mix clocks",
			source->file->path, source->file->header.instances.items[0].clock);
	array_for_each(track, &timeline->tracks) {
		if (track->source->first_part == source && track->selected && track->recorded)
			in_use |= CLOCK_BIT(track->clock);
	}
	for (int clock = 0; clock < CLK_COUNT; clock++) {
		if (in_use & CLOCK_BIT(clock))
			warn_of_steps(source, clock);
	}
}

static void warn_of_disruptions(const struct timeline *timeline, const struct track *track)
{
	const struct trace_option *option =
		options_find(&track->instance->options, OPTION_DISRUPTIONS);
	const char *line = option && track->selected && track->first_part == track
				   ? (const char *)option->data
				   : "";
	bool names_file = timeline->sources.count > 1;

	for (int count = 0; *line && count < DISRUPTION_LIMIT; count++) {
		int length = (int)strcspn(line, "\n");

		log_warning("%s%s%.*s", names_file ? track->source->file->path : "",
			    names_file ? ": " : "", length, line);
		line += length + !!line[length];
	}
}

void timeline_warn(const struct timeline *timeline)
{
	array_for_each(track, &timeline->tracks)
		warn_of_disruptions(timeline, track);
	array_for_each(source, &timeline->sources) {
		if (is_first_part(source))
			warn_of_source(timeline, source);
	}
	warn_of_bounds(timeline);
	if (timeline_spans_boots(timeline) && timeline->clock != CLK_UNKNOWN)
		log_warning(
			"the files come from different boots and are merged on %s: their order is only as true as those machines' clocks agreed",
			clock_name(timeline->clock));
}
