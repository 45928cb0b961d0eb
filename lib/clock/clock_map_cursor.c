// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the line of a map on which an input lies. */
#include <math.h>

#include "clock/clock_map.h"

/*
 * A multiplier of this many bits loses under a nanosecond in decades, and fits a 128-bit product.
 */
#define MULT_BITS 62

struct map_cursor map_cursor_on(const struct clock_map *map, enum map_axis axis)
{
	/* The events of a recording that goes on are recent. */
	return (struct map_cursor){ .map = map,
				    .axis = axis,
				    .run = map->growing ? map->runs.count - 1 : 0 };
}

static uint64_t knot_at(const struct map_cursor *cursor, size_t index)
{
	return cursor->map->knots.items[index].on[cursor->axis];
}

static uint64_t result_at(const struct map_cursor *cursor, size_t index)
{
	return cursor->map->knots.items[index].on[!cursor->axis];
}

static void set_line(struct map_cursor *cursor, size_t knot, uint64_t run, uint64_t rise)
{
	int shift = MAX(MULT_BITS - 1 + __builtin_clzll(rise) - __builtin_clzll(run), 0);

	cursor->from = knot_at(cursor, knot);
	cursor->to = result_at(cursor, knot);
	cursor->shift = shift;
	cursor->mult = wide_divide(wide_shift_left(wide_of(rise), shift), wide_of(run)).low;
}

/* Goes on from @knot at the clock's mean rate, for the inputs from @start up to @end. */
static void extrapolate_from(struct map_cursor *cursor, size_t knot, uint64_t start, uint64_t end)
{
	long double slope = cursor->axis == AXIS_VALUE ? 1 / cursor->map->rate : cursor->map->rate;
	long double run = slope > 1 ? 0x1p62L / slope : 0x1p62L;
	uint64_t whole_run = MAX((uint64_t)run, 1);

	set_line(cursor, knot, whole_run, MAX((uint64_t)fminl(whole_run * slope, 0x1p63L), 1));
	cursor->start = start;
	cursor->length = end - start;
}

static void interpolate_from(struct map_cursor *cursor, size_t knot)
{
	cursor->start = knot_at(cursor, knot);
	cursor->length = knot_at(cursor, knot + 1) - cursor->start;
	set_line(cursor, knot, cursor->length,
		 result_at(cursor, knot + 1) - result_at(cursor, knot));
}

/* The last knot at or before @input, which lies between the run's first and its last. */
static size_t knot_before(const struct map_cursor *cursor, struct map_run run, uint64_t input)
{
	while (run.last - run.first > 1) {
		size_t middle = run.first + (run.last - run.first) / 2;

		*(knot_at(cursor, middle) <= input ? &run.first : &run.last) = middle;
	}
	return run.first;
}

/*
 * A reading between two samples that a step parts. It stays between them, and where it is in doubt
 * it goes as early as it can, so that the events after it need not move.
 */
static uint64_t cross_step(struct map_cursor *cursor, size_t knot, uint64_t value)
{
	const struct clock_map *map = cursor->map;
	uint64_t first = result_at(cursor, knot), last = result_at(cursor, knot + 1);
	long double reach = (last - first + 4.0L * map->steady_bound_ns) * map->rate;
	uint64_t from_first = value - knot_at(cursor, knot),
		 to_last = knot_at(cursor, knot + 1) - value;

	if (from_first + to_last <= 2 * reach) {
		interpolate_from(cursor, knot);
		return map_cursor_line(cursor, value);
	}
	extrapolate_from(cursor, from_first <= reach ? knot : knot + 1, 0, 0);
	uint64_t time = MIN(from_first, to_last) <= reach ? map_cursor_line(cursor, value) : first;

	return MIN(MAX(MAX(time, first), cursor->latest <= last ? cursor->latest : 0), last);
}

/* A time on the reference between two such samples gets the offset of the nearer one. */
static void split_gap(struct map_cursor *cursor, size_t knot, uint64_t time)
{
	uint64_t first = knot_at(cursor, knot), last = knot_at(cursor, knot + 1);
	uint64_t middle = first + (last - first) / 2;

	if (time < middle)
		extrapolate_from(cursor, knot, first, middle);
	else
		extrapolate_from(cursor, knot + 1, middle, last);
}

static uint64_t leave_run(struct map_cursor *cursor, struct map_run run, uint64_t input)
{
	const struct clock_map *map = cursor->map;

	if (input < knot_at(cursor, run.first))
		extrapolate_from(cursor, run.first, 0, knot_at(cursor, run.first));
	else
		extrapolate_from(cursor, run.last, knot_at(cursor, run.last), UINT64_MAX);
	uint64_t result = map_cursor_line(cursor, input);

	if (cursor->axis == AXIS_REFERENCE || !map->uncounted_steps || map->growing)
		return result;
	/* A reading from between two steps may fit nowhere. It stays with the event before it. */
	cursor->length = 0;
	if (result < map->sampled.first || result > map->sampled.last)
		return MAX(cursor->latest, map->sampled.first);
	return result;
}

uint64_t map_cursor_locate(struct map_cursor *cursor, uint64_t input)
{
	const struct clock_map *map = cursor->map;
	struct map_run run = cursor->axis == AXIS_VALUE
				     ? map->runs.items[cursor->run]
				     : (struct map_run){ .first = 0, .last = map->knots.count - 1 };

	if (input < knot_at(cursor, run.first) || input >= knot_at(cursor, run.last))
		return leave_run(cursor, run, input);
	size_t knot = knot_before(cursor, run, input);

	if (!map->knots.items[knot + 1].follows_step)
		interpolate_from(cursor, knot);
	else if (cursor->axis == AXIS_REFERENCE)
		split_gap(cursor, knot, input);
	else
		return cross_step(cursor, knot, input);
	return map_cursor_line(cursor, input);
}

/* Whether the clock can have read @value between the backward steps on either side of a run. */
static bool run_can_hold(const struct clock_map *map, size_t index, uint64_t value)
{
	const struct map_knot *first = &map->knots.items[map->runs.items[index].first];
	const struct map_knot *last = &map->knots.items[map->runs.items[index].last];
	long double before = index ? first->on[AXIS_REFERENCE] - first[-1].on[AXIS_REFERENCE] : 0;
	long double after = index + 1 < map->runs.count
				    ? last[1].on[AXIS_REFERENCE] - last->on[AXIS_REFERENCE]
			    : map->growing ? INFINITY
					   : 0;

	return reading_difference(first->on[AXIS_VALUE], value) <= before * map->rate &&
	       reading_difference(value, last->on[AXIS_VALUE]) <= after * map->rate;
}

/* Takes the earliest run that fits from here on. If none does, an earlier page has misled us. */
void map_cursor_new_page(struct map_cursor *cursor, uint64_t first, uint64_t previous)
{
	const struct clock_map *map = cursor->map;
	size_t count = map->runs.count;

	if (likely(count == 1) || cursor->axis != AXIS_VALUE)
		return;
	bool went_back = reading_difference(previous, first) > map->steady_bound_ns * map->rate;
	size_t start = MIN(cursor->run + went_back, count - 1);

	for (size_t tried = 0; tried < count; tried++) {
		size_t index = start + tried < count ? start + tried : count - 1 - tried;

		if (run_can_hold(map, index, first)) {
			cursor->run = index;
			cursor->length = 0;
			return;
		}
	}
}
