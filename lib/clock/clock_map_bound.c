// SPDX-License-Identifier: LGPL-2.1-or-later
/* How far a conversion through a map can be from the truth. docs/clocks.md has the argument. */
#include <math.h>

#include "clock/gap.h"

uint64_t bound_from(long double ns)
{
	return ns < 0x1p63L ? (uint64_t)ceill(fmaxl(ns, 0)) : BOUND_UNKNOWN;
}

static bool is_wall_clock(enum clock_id clock)
{
	return clock == CLK_TAI || clock == CLK_REALTIME;
}

/* The fraction by which the rate is certain to have differed from @rate at some time in the gap. */
static long double strayed(const struct sample_gap *gap, long double rate)
{
	return fmaxl(fabsl(gap_surplus_ns(gap, rate)) - gap->noise_ns, 0) / gap->length_ns;
}

/* The recorder's figure for the wander, unless the samples show that the rate strayed further. */
static long double find_wander(const struct clock_map *map, const struct sample_gaps *gaps)
{
	long double stated = map->traits.wander_ppb * 1e-9L, most = 0;
	/* A fast slew in the one long gap would pass for the mean rate. */
	bool slewed = map->traits.clock == CLK_MONO && stated > 0;

	array_for_each(gap, &gaps->all) {
		if (!gap->stepped && !gap->slept)
			most = fmaxl(most, strayed(gap, slewed ? 1 : map->rate));
	}
	/* Something changes the length of the tick, so only the kernel's own limit is left. */
	if (slewed && most > stated)
		return KERNEL_WANDER;
	return fmaxl(stated, 2 * most);
}

/* How far the clock can have left the line in a gap, steps aside. */
static long double straying_ns(const struct clock_map *map, const struct sample_gap *gap)
{
	long double longest = gap->to->gap_ns;

	if (gap->to->evidence & RATE_WATCHED)
		return 0;
	/* A step that is too small to tell from the brackets. */
	if (map->traits.fixed_rate && !gap->stepped)
		return fabsl(gap_surplus_ns(gap, map->rate));
	/* The worst that the rate can do: all one way for half the gap, and then back. */
	return fminl(longest, longest * map->wander / 2);
}

static long double outside_ns(const struct clock_map *map, long double distance_ns)
{
	return distance_ns * (map->rate_error + 2 * map->wander);
}

/* The time for which the recording went on after the last sample, as when a CPU was passed over. */
static long double unsampled_ns(const struct clock_map *map, const struct sample_gaps *gaps)
{
	return map->sampled.last -
	       (gaps->all.count ? array_last(&gaps->all)->to->reference : map->sampled.first);
}

/* The clock was set, but by too little to show. A page may hide each such step. */
static long double unseen_steps_ns(const struct sample_gaps *gaps)
{
	long double sum = 0;

	array_for_each(gap, &gaps->all)
		sum += !gap->stepped && gap->to->evidence & SET_ONCE ? 2 * gap->noise_ns : 0;
	return sum;
}

static void find_steady_bound(struct clock_map *map, const struct sample_gaps *gaps)
{
	long double worst = 0, slope = 0;

	map->wander = find_wander(map, gaps);
	array_for_each(gap, &gaps->all) {
		worst = fmaxl(worst, straying_ns(map, gap));
		if (!gap->stepped)
			slope = fmaxl(slope,
				      (fabsl(gap_surplus_ns(gap, map->rate)) + gap->noise_ns) /
					      gap->length_ns);
	}
	/* Only NTP bends a clock enough to matter from gap to gap. */
	slope = map->traits.clock == CLK_MONO ? slope + 2 * map->wander : 0;
	slope += clock_counts_ns(map->traits.clock) ? fabsl(map->rate - 1) : 0;
	map->stretch = 1 / (1 - fminl(slope, KERNEL_WANDER));
	worst = fmaxl(worst, outside_ns(map, unsampled_ns(map, gaps)));
	map->steady_bound_ns = bound_from(
		(worst + unseen_steps_ns(gaps) + map->sample_error_ns + map->traits.jitter_ns) *
			map->stretch +
		ROUNDING_NS);
}

/* Whether the clock may have gone anywhere in the gap, and come back. */
static bool is_uncounted(const struct clock_map *map, const struct sample_gap *gap)
{
	if (is_wall_clock(map->traits.clock))
		return gap->slept || gap->to->evidence & SET_UNCOUNTED ||
		       (gap->stepped && !(gap->to->evidence & SET_ONCE));
	/* A suspend may start the TSC again from 0. The other clocks stall or jump ahead. */
	if (map->traits.clock == CLK_TSC)
		return gap->slept || gap->stepped;
	return gap->stepped && gap->ticks <= 0;
}

/* Of the steps whose number or direction is known. */
struct step_errors {
	long double from_value;	    /* the worst, while none is backward */
	long double from_reference; /* their sum, since an input may be off across several */
	long double backward, longest_gap;
};

static void add_step(struct step_errors *errors, const struct clock_map *map,
		     const struct sample_gap *gap)
{
	long double step = gap_surplus_ns(gap, map->rate), size = fabsl(step) + gap->noise_ns;
	/* If the samples that were dropped lay on the line, any jump was between two of them. */
	long double length = gap->stepped ? gap->length_ns : gap->to->gap_ns;
	long double from_value = map->traits.fixed_rate ? fminl(size, length) : length;

	/* A reading from before one long jump cannot be mistaken for one from after it. */
	if (gap->to->evidence & SET_ONCE && step > length + 8.0L * map->steady_bound_ns)
		from_value = 0;
	errors->from_value = fmaxl(errors->from_value, from_value);
	errors->from_reference += map->traits.fixed_rate ? size : size + length;
	errors->backward += gap->to->evidence & SET_ONCE && step < 0 ? size : 0;
	errors->longest_gap = fmaxl(errors->longest_gap, length);
}

static bool slept_after_last_sample(const struct clock_map *map, const struct sample_gaps *gaps,
				    const struct clock_context *context)
{
	return map->traits.per_cpu && context->suspends.count &&
	       array_last(&context->suspends)->last > map->sampled.last - unsampled_ns(map, gaps);
}

void map_find_bounds(struct clock_map *map, const struct sample_gaps *gaps,
		     const struct clock_context *context)
{
	struct step_errors errors = {};

	find_steady_bound(map, gaps);
	map->uncounted_steps = slept_after_last_sample(map, gaps, context);
	array_for_each(gap, &gaps->all) {
		if (is_uncounted(map, gap))
			map->uncounted_steps = true;
		else if (gap->stepped || gap->slept)
			add_step(&errors, map, gap);
	}
	/* A page hides a step back, so its later times may have any offset that the clock had. */
	if (errors.backward > 0)
		errors.from_value = errors.from_reference + errors.longest_gap;
	if (map->uncounted_steps) {
		errors.from_value = map->sampled.last - map->sampled.first;
		errors.from_reference = INFINITY;
	}
	map->bound_ns[AXIS_VALUE] = bound_add(map->steady_bound_ns, bound_from(errors.from_value));
	map->bound_ns[AXIS_REFERENCE] =
		bound_add(map->steady_bound_ns, bound_from(errors.from_reference * map->stretch));
	map->hidden_ns = map->uncounted_steps ? BOUND_UNKNOWN
					      : bound_from(errors.backward + unseen_steps_ns(gaps));
	map->may_go_back = map->uncounted_steps || errors.backward > 0;
	map->may_step_outside =
		is_wall_clock(map->traits.clock) || map->traits.clock == CLK_COUNTER ||
		(context->has_slept && (map->traits.per_cpu || map->traits.fixed_rate));
}

uint64_t map_cursor_excess(const struct map_cursor *cursor, uint64_t input)
{
	const struct clock_map *map = cursor->map;
	bool on_reference = cursor->axis == AXIS_REFERENCE;
	uint64_t first = map->knots.items[0].on[cursor->axis],
		 last = array_last(&map->knots)->on[cursor->axis];
	long double distance = 0;

	if ((on_reference || cursor->run == 0) && input < first)
		distance = first - input;
	else if ((on_reference || cursor->run == map->runs.count - 1) && input > last)
		distance = input - last;
	if (distance > 0 && map->may_step_outside)
		return BOUND_UNKNOWN;
	return bound_from(outside_ns(map, on_reference ? distance : distance / map->rate));
}
