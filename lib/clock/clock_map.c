// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds a map from a series: its rate and its steps. */
#include "clock/clock_map.h"

#include <math.h>

#include "clock/gap.h"

#define UPTIME_TICK_NS (10 * NS_PER_MS)
/* A clock that claims to count nanoseconds is taken to be this near its reference. */
#define NOMINAL_RATE_ERROR 1e-3L
/* Two clocks that read one counter are never this far apart in rate. */
#define ONE_COUNTER_STEP_FRACTION 0.01L

/* The rate that the clock claims, or 0. */
static long double nominal_rate(const struct clock_traits *traits)
{
	if (clock_counts_ns(traits->clock))
		return 1;
	if (traits->clock == CLK_UPTIME)
		return 1.0L / UPTIME_TICK_NS;
	return traits->scale.mult ? ldexpl(1, (int)traits->scale.shift) / traits->scale.mult : 0;
}

/* mono and mono_raw stop together, and what follows the tick stops with them. */
static bool feels_suspends(enum clock_id clock)
{
	return clock != CLK_MONO && clock != CLK_UPTIME && clock != CLK_COUNTER;
}

static int list_gaps(struct sample_gaps *gaps, const struct clock_series *series,
		     const struct clock_context *context)
{
	size_t suspend = feels_suspends(series->traits.clock) ? 0 : context->suspends.count;

	for (size_t i = 1; i < series->samples.count; i++) {
		const struct clock_sample *to = &series->samples.items[i], *from = to - 1;

		while (suspend < context->suspends.count &&
		       context->suspends.items[suspend].last <= from->reference)
			suspend++;
		struct sample_gap gap = {
			.from = from,
			.to = to,
			.length_ns = to->reference - from->reference,
			.ticks = reading_difference(to->value, from->value),
			.noise_ns = (long double)from->error_ns + to->error_ns +
				    2.0L * series->traits.jitter_ns + ROUNDING_NS,
			.slept = suspend < context->suspends.count &&
				 context->suspends.items[suspend].first < to->reference,
		};

		TRY(array_append(&gaps->all, gap));
	}
	return 0;
}

static void sample_gaps_free(struct sample_gaps *gaps)
{
	array_free(&gaps->all);
}

/* The rate over the gap that is least likely to hold a step: a long one without a suspend. */
static long double typical_rate(const struct sample_gaps *gaps)
{
	const struct sample_gap *best = NULL;

	array_for_each(gap, &gaps->all) {
		if (gap->ticks > 0 &&
		    (!best || gap->slept < best->slept ||
		     (gap->slept == best->slept && gap->length_ns > best->length_ns)))
			best = gap;
	}
	return best ? best->ticks / best->length_ns : 0;
}

static bool is_step(const struct clock_map *map, const struct sample_gap *gap)
{
	const struct clock_traits *traits = &map->traits;
	bool one_counter = traits->agreement == CPUS_IN_STEP;
	long double fraction = traits->fixed_rate ? 0
			       : one_counter	  ? ONE_COUNTER_STEP_FRACTION
						  : KERNEL_WANDER;

	return traits->clock != CLK_COUNTER &&
	       fabsl(gap_surplus_ns(gap, map->rate)) > fraction * gap->length_ns + gap->noise_ns;
}

/* @gap is the one before the sample, or NULL for the first. */
static int add_knot(struct clock_map *map, const struct clock_sample *sample,
		    const struct sample_gap *gap)
{
	size_t index = map->knots.count;
	bool rises = gap && sample->value > array_last(&map->knots)->on[AXIS_VALUE];

	if (gap && !rises && !gap->stepped)
		return 0; /* a coarse clock that has not ticked */
	if (!gap || gap->stepped) {
		long double step = gap ? gap_surplus_ns(gap, map->rate) : 0;
		int64_t step_ns = llroundl(fmaxl(fminl(step, 0x1p62L), -0x1p62L));

		TRY(array_append(&map->segments, ((struct map_segment){ index, index, step_ns })));
	}
	if (!rises)
		TRY(array_append(&map->runs, (struct map_run){ index }));
	array_last(&map->segments)->last = array_last(&map->runs)->last = index;
	return array_append(&map->knots, ((struct map_knot){ { sample->value, sample->reference },
							     gap && gap->stepped }));
}

/* Replaces the nominal rate by the measured one, if the run was long enough to know better. */
static void fit_rate(struct clock_map *map, bool has_nominal)
{
	long double ticks = 0, ns = 0;

	array_for_each(segment, &map->segments) {
		const struct map_knot *first = &map->knots.items[segment->first],
				      *last = &map->knots.items[segment->last];

		ticks += last->on[AXIS_VALUE] - first->on[AXIS_VALUE];
		ns += last->on[AXIS_REFERENCE] - first->on[AXIS_REFERENCE];
	}
	long double noise =
		2.0L * (map->sample_error_ns + map->traits.jitter_ns) * map->segments.count;

	map->rate_error = map->traits.fixed_rate ? 0 : NOMINAL_RATE_ERROR;
	if (ns > 0 && (!has_nominal || noise / ns < map->rate_error)) {
		map->rate = ticks / ns;
		map->rate_error = noise / ns;
	}
}

int clock_map_build(struct clock_map *map, const struct clock_series *series,
		    const struct clock_context *context)
{
	static const struct clock_context unknown;
	CLEANUP(sample_gaps_free) struct sample_gaps gaps = {};
	long double nominal = nominal_rate(&series->traits);

	context = context ?: &unknown;
	*map = (struct clock_map){ .traits = series->traits, .growing = context->growing };
	TRY(list_gaps(&gaps, series, context));
	map->rate = nominal > 0 ? nominal : typical_rate(&gaps);
	if (map->rate <= 0 || !series->samples.count)
		return fail(ENOLINK, "too few samples of %s to know its rate",
			    clock_name(series->traits.clock));
	array_for_each(sample, &series->samples)
		map->sample_error_ns =
			MAX(map->sample_error_ns, MAX(sample->error_ns, sample->thinned_error_ns));
	map->sampled = (struct time_range){
		.first = series->samples.items->reference,
		.last = MAX(array_last(&series->samples)->reference, context->end),
	};
	TRY(add_knot(map, series->samples.items, NULL));
	array_for_each(gap, &gaps.all) {
		gap->stepped = is_step(map, gap);
		TRY(add_knot(map, gap->to, gap));
	}
	fit_rate(map, nominal > 0);
	map_find_bounds(map, &gaps, context);
	return 0;
}

void clock_map_free(struct clock_map *map)
{
	array_free(&map->knots);
	array_free(&map->segments);
	array_free(&map->runs);
}

/* Stock readers take the multiplier as signed, and multiply in 32-bit halves. */
static struct tsc_scale scale_of_rate(long double rate)
{
	for (int shift = 31; shift >= 0; shift--) {
		long double mult = roundl(ldexpl(1, shift) / rate);

		if (mult <= INT32_MAX)
			return (struct tsc_scale){ .mult = (uint32_t)mult, .shift = shift };
	}
	return (struct tsc_scale){};
}

struct tsc_scale calibration_tsc_scale(const struct calibration *calibration)
{
	const struct clock_series *series = calibration_main_series(calibration, CLK_TSC);
	CLEANUP(clock_map_free) struct clock_map map = {};

	if (series && series->traits.scale.mult)
		return scale_of_rate(nominal_rate(&series->traits));
	return series && clock_map_build(&map, series, NULL) == 0 ? scale_of_rate(map.rate)
								  : (struct tsc_scale){};
}
