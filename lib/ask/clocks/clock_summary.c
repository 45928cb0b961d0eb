// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/clocks/clock_summary.h"

#include "file/extension.h"

#define UPTIME_HZ 100

/* The nanoseconds that a tick claims to last, or 0 if it claims nothing. */
static long double nominal_tick_ns(const struct clock_summary *summary, const struct clock_map *map)
{
	if (clock_counts_ns(summary->track->clock))
		return 1;
	if (summary->track->clock == CLK_UPTIME)
		return (long double)NS_PER_SEC / UPTIME_HZ;
	if (map->traits.clock != CLK_TSC)
		return 0;
	return (long double)summary->scale.mult / (UINT64_C(1) << summary->scale.shift);
}

static uint64_t raw_time_of(const struct clock_model *model, const struct clock_map *map,
			    size_t knot, bool *known)
{
	struct clock_conversion conversion;

	*known &= clock_conversion_init(&conversion, model, map->traits.reference, 0,
					CLK_MONO_RAW) == 0;
	return clock_convert(&conversion, map->knots.items[knot].on[AXIS_REFERENCE]);
}

/* Steps are left out of the drift: it is summed over the segments between them. */
static void compare_with_raw(struct clock_summary *summary, const struct clock_map *map)
{
	const struct clock_model *model = summary->track->source->model;
	long double tick_ns = nominal_tick_ns(summary, map), ticks = 0, raw_ns = 0;
	bool known = tick_ns > 0;

	array_for_each(segment, &map->segments) {
		ticks += map->knots.items[segment->last].on[AXIS_VALUE] -
			 map->knots.items[segment->first].on[AXIS_VALUE];
		raw_ns += raw_time_of(model, map, segment->last, &known) -
			  raw_time_of(model, map, segment->first, &known);
	}
	uint64_t first = map->knots.items[0].on[AXIS_VALUE],
		 raw = raw_time_of(model, map, 0, &known);
	long double offset = first * tick_ns - raw;

	summary->has_offset = known && offset < 0x1p63L && offset > -0x1p63L;
	if (summary->has_offset)
		summary->offset_ns = tick_ns == 1 ? (int64_t)(first - raw) : (int64_t)offset;
	/*
	 * uptime is too coarse to show any, and a scale that was fitted has none by construction.
	 */
	summary->has_drift = known && raw_ns > 0 && map->traits.clock != CLK_UPTIME &&
			     (map->traits.clock != CLK_TSC || map->traits.scale.mult);
	summary->drift_ppm =
		summary->has_drift ? (double)((ticks * tick_ns / raw_ns - 1) * 1e6L) : 0;
}

static int trace_history(struct clock_summary *summary, const struct clock_map *map)
{
	const struct clock_model *model = summary->track->source->model;
	const struct clock_map *reference = clock_model_map(model, map->traits.reference);
	long double tick_ns = nominal_tick_ns(summary, map);
	uint64_t first_value = map->knots.items[0].on[AXIS_VALUE];
	bool known = true;
	long double first_raw = raw_time_of(model, map, 0, &known);

	summary->history_error_ns =
		map->sample_error_ns + (reference ? reference->sample_error_ns : 0);
	summary->history_bound_ns = bound_add(map->bound_ns[AXIS_VALUE],
					      reference ? reference->bound_ns[AXIS_VALUE] : 0);
	array_for_each(segment, &map->segments) {
		for (size_t knot = segment->first; knot <= segment->last; knot++) {
			long double elapsed = raw_time_of(model, map, knot, &known) - first_raw;
			long double gained =
				reading_difference(map->knots.items[knot].on[AXIS_VALUE],
						   first_value) *
					tick_ns -
				elapsed;

			TRY(array_append(&summary->history,
					 ((struct clock_point){ (double)elapsed, (double)gained,
								knot == segment->first })));
		}
	}
	return 0;
}

/* On arm64 the kernel itself scales the counter, to make the clocks of its scheduler. */
static bool is_scaled_counter(const struct source *source, const struct clock_map *map)
{
	const struct clock_map *counter = clock_model_map(source->model, CLK_TSC);

	return counter && counter->traits.method == METHOD_CNTVCT &&
	       map->traits.agreement == CPUS_IN_STEP;
}

static int describe_map(struct clock_summary *summary, const struct clock_map *map)
{
	const struct source *source = summary->track->source;

	summary->method = sample_method_name(map->traits.method);
	array_for_each(series, &source->calibration->series)
		summary->samples += series->traits.clock == map->traits.clock ? series->taken : 0;
	if (map->traits.clock == CLK_TSC) {
		summary->scale = calibration_tsc_scale(source->calibration);
		summary->frequency_hz = (double)(map->rate * NS_PER_SEC);
	}
	if (is_scaled_counter(source, map))
		summary->scale = calibration_tsc_scale(source->calibration);
	summary->has_skew = true;
	summary->skew_ns = clock_model_worst_skew(source->model, map->traits.clock);
	compare_with_raw(summary, map);
	if (summary->has_offset)
		TRY(trace_history(summary, map));
	for (size_t i = 1; i < map->segments.count; i++) {
		const struct map_segment *segment = &map->segments.items[i];

		TRY(array_append(
			&summary->steps,
			((struct clock_step){ map->knots.items[segment->first - 1].on[AXIS_VALUE],
					      segment->step_ns })));
	}
	return 0;
}

static int summarize(struct clock_summary *summary, const struct track *track)
{
	const struct trace_header *header = &track->source->file->header;
	const struct clock_map *map = clock_model_map(track->source->model, track->clock);

	*summary = (struct clock_summary){
		.track = track,
		.clock = track->clock != CLK_UNKNOWN ? clock_name(track->clock)
			 : *track->instance->clock   ? track->instance->clock
						     : "unknown",
		.origin = extension_get_origin(header, track->instance).clock,
		.frequency_hz = clock_counts_ns(track->clock) ? NS_PER_SEC
				: track->clock == CLK_UPTIME  ? UPTIME_HZ
							      : 0,
		.scale = extension_get_tsc2nsec(header, track->instance),
	};
	if (summary->scale.mult)
		summary->frequency_hz =
			1e9 * (double)(UINT64_C(1) << summary->scale.shift) / summary->scale.mult;
	if (track->clock == CLK_MONO_RAW && track->source->calibration->series.count) {
		summary->method = "reference";
		summary->has_offset = summary->has_drift = summary->has_skew = true;
	}
	return map ? describe_map(summary, map) : 0;
}

static const char *timeline_name(const struct timeline *timeline, const struct clock_summary *first)
{
	if (timeline->clock != CLK_UNKNOWN)
		return first->track->in_ns ? timeline_clock_name(timeline->clock)
					   : clock_name(timeline->clock);
	return first->track->bound_ns == BOUND_UNKNOWN ? NULL : first->clock;
}

int clock_summaries_make(struct clock_summaries *summaries, const struct timeline *timeline)
{
	bool any_recorded = false;

	*summaries = (struct clock_summaries){ .timeline = timeline };
	array_for_each(track, &timeline->tracks)
		any_recorded |= track->selected && track->recorded;
	array_for_each(track, &timeline->tracks) {
		if (!track->selected || (any_recorded && !track->recorded))
			continue;
		struct clock_summary *summary = array_push(&summaries->instances);

		TRY(summary ? summarize(summary, track) : -ENOMEM);
		summaries->timeline_name = timeline_name(timeline, summaries->instances.items);
	}
	return 0;
}

void clock_summaries_free(struct clock_summaries *summaries)
{
	array_for_each(summary, &summaries->instances) {
		array_free(&summary->steps);
		array_free(&summary->history);
	}
	array_free(&summaries->instances);
}
