// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds a map from a series: its rate, its steps and its error bound. */
#include "clock/map.h"

#include <math.h>

#define UPTIME_TICK_NS (10 * NS_PER_MS)
/* A clock that claims to count nanoseconds is taken to be this near its reference. */
#define NOMINAL_RATE_ERROR 1e-3L
/* No rate strays this far: adjtimex allows a tenth, in either direction. */
#define STEP_FRACTION 0.25L
/* Integer rounding, in a conversion and in the readings. */
#define ROUNDING_NS 2

static uint64_t saturated(long double ns)
{
	return ns < 0x1p63L ? (uint64_t)ceill(fmaxl(ns, 0)) : BOUND_UNKNOWN;
}

static long double ticks_between(const struct clock_sample *from, const struct clock_sample *to)
{
	return (long double)to->value - from->value;
}

/* The rate that the clock claims, or 0. */
static long double nominal_rate(const struct clock_traits *traits)
{
	if (clock_counts_ns(traits->clock))
		return 1;
	if (traits->clock == CLK_UPTIME)
		return 1.0L / UPTIME_TICK_NS;
	return traits->scale.mult ? ldexpl(1, (int)traits->scale.shift) / traits->scale.mult : 0;
}

/* The rate over the longest interval in which the clock rose, which is unlikely to hold a step. */
static long double typical_rate(const struct clock_series *series)
{
	long double rate = 0;
	uint64_t longest = 0;

	for (size_t i = 1; i < series->samples.count; i++) {
		const struct clock_sample *to = &series->samples.items[i], *from = to - 1;

		if (to->value > from->value && to->reference - from->reference > longest) {
			longest = to->reference - from->reference;
			rate = ticks_between(from, to) / longest;
		}
	}
	return rate;
}

/* How much further the clock went between two samples than the map's rate says, in nanoseconds. */
static long double surplus_ns(const struct clock_map *map, const struct clock_sample *from,
			      const struct clock_sample *to)
{
	return ticks_between(from, to) / map->rate - (to->reference - from->reference);
}

static long double noise_ns(const struct clock_map *map, const struct clock_sample *from,
			    const struct clock_sample *to)
{
	return (long double)from->error_ns + to->error_ns + 2.0L * map->traits.jitter_ns +
	       ROUNDING_NS;
}

static bool is_step(const struct clock_map *map, const struct clock_sample *from,
		    const struct clock_sample *to)
{
	long double allowed =
		map->traits.fixed_rate ? 0 : STEP_FRACTION * (to->reference - from->reference);

	return map->traits.clock != CLK_COUNTER &&
	       fabsl(surplus_ns(map, from, to)) > allowed + noise_ns(map, from, to);
}

static int add_sample(struct clock_map *map, const struct clock_sample *sample, bool first)
{
	if (first || is_step(map, sample - 1, sample)) {
		long double step =
			first ? 0
			      : fmaxl(fminl(surplus_ns(map, sample - 1, sample), 0x1p62L),
				      -0x1p62L);

		TRY(array_append(&map->segments,
				 ((struct map_segment){ map->knots.count, 0, llroundl(step) })));
	} else if (sample->value <= array_last(&map->knots)->on[AXIS_VALUE]) {
		return 0; /* a coarse clock that has not ticked */
	}
	array_last(&map->segments)->last = map->knots.count;
	return array_append(&map->knots,
			    ((struct map_knot){ { sample->value, sample->reference } }));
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

/* The recorder's figure for the wander, unless the samples show that the rate strayed further. */
static long double wander_of(const struct clock_map *map, const struct clock_series *series)
{
	long double wander = map->traits.wander_ppb * 1e-9L;

	for (size_t i = 1; i < series->samples.count; i++) {
		const struct clock_sample *to = &series->samples.items[i], *from = to - 1;
		long double strayed = fabsl(surplus_ns(map, from, to)) - noise_ns(map, from, to);

		if (!is_step(map, from, to))
			wander = fmaxl(wander, 2 * strayed / (to->reference - from->reference));
	}
	return wander;
}

/* What a step adds to the bound of a conversion from @axis, when we only know the gap it is in. */
static long double step_error_ns(const struct clock_map *map, const struct map_segment *segment,
				 enum map_axis axis)
{
	const struct map_knot *after = &map->knots.items[segment->first];
	long double gap = after->on[AXIS_REFERENCE] - after[-1].on[AXIS_REFERENCE];

	/* A reading from before a long forward jump cannot be mistaken for one from after it. */
	if (axis == AXIS_VALUE && segment->step_ns > gap)
		return gap * (map->rate_error + map->traits.wander_ppb * 1e-9L);
	return llabs(segment->step_ns);
}

static void find_bounds(struct clock_map *map, const struct clock_series *series)
{
	long double gap = 0;

	array_for_each(sample, &series->samples)
		gap = fmaxl(gap, sample->gap_ns);
	/* The worst that a rate within the wander can do: all one way for half the gap, then back.
	 */
	long double between = fminl(gap, gap * wander_of(map, series) / 2);

	for (int axis = AXIS_VALUE; axis <= AXIS_REFERENCE; axis++) {
		long double worst = between;

		for (size_t i = 1; i < map->segments.count; i++)
			worst = fmaxl(worst, step_error_ns(map, &map->segments.items[i], axis));
		map->bound_ns[axis] = saturated(worst + map->sample_error_ns +
						map->traits.jitter_ns + ROUNDING_NS);
	}
}

int clock_map_build(struct clock_map *map, const struct clock_series *series)
{
	long double nominal = nominal_rate(&series->traits);

	*map = (struct clock_map){ series->traits,
				   .rate = nominal > 0 ? nominal : typical_rate(series) };
	if (map->rate <= 0 || !series->samples.count)
		return fail(ENOLINK, "too few samples of %s to know its rate",
			    clock_name(series->traits.clock));
	array_for_each(sample, &series->samples) {
		map->sample_error_ns =
			MAX(map->sample_error_ns, MAX(sample->error_ns, sample->thinned_error_ns));
		TRY(add_sample(map, sample, sample == series->samples.items));
	}
	fit_rate(map, nominal > 0);
	find_bounds(map, series);
	return 0;
}

void clock_map_free(struct clock_map *map)
{
	array_free(&map->knots);
	array_free(&map->segments);
}

/* Stock readers take the multiplier as signed, and multiply in 32-bit halves. */
static struct tsc_scale scale_of_rate(long double rate)
{
	for (int shift = 31; shift >= 0; shift--) {
		long double mult = roundl(ldexpl(1, shift) / rate);

		if (mult <= INT32_MAX)
			return (struct tsc_scale){ (uint32_t)mult, shift };
	}
	return (struct tsc_scale){};
}

struct tsc_scale calibration_tsc_scale(const struct calibration *calibration)
{
	const struct clock_series *series = calibration_main_series(calibration, CLK_TSC);
	CLEANUP(clock_map_free) struct clock_map map = {};

	if (series && series->traits.scale.mult)
		return scale_of_rate(nominal_rate(&series->traits));
	return series && clock_map_build(&map, series) == 0 ? scale_of_rate(map.rate)
							    : (struct tsc_scale){};
}

uint64_t map_cursor_excess(const struct map_cursor *cursor, uint64_t input)
{
	const struct clock_map *map = cursor->map;
	uint64_t first = map->knots.items[0].on[cursor->axis],
		 last = array_last(&map->knots)->on[cursor->axis];
	long double distance = 0;

	if (cursor->segment == 0 && input < first)
		distance = first - input;
	else if (cursor->segment == map->segments.count - 1 && input > last)
		distance = input - last;
	if (distance > 0 && map->traits.clock == CLK_COUNTER)
		return BOUND_UNKNOWN;
	if (cursor->axis == AXIS_VALUE)
		distance /= map->rate;
	return saturated(distance * (map->rate_error + map->traits.wander_ppb * 2e-9L));
}
