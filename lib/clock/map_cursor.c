// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the line of a map on which an input lies. */
#include <math.h>

#include "clock/map.h"

/* A multiplier of this many bits loses under a nanosecond in decades, and fits a 128-bit product.
 */
#define MULT_BITS 62

static uint64_t knot_at(const struct map_cursor *cursor, size_t index)
{
	return cursor->map->knots.items[index].on[cursor->axis];
}

static const struct map_segment *segment_of(const struct map_cursor *cursor)
{
	return &cursor->map->segments.items[cursor->segment];
}

static bool has_next_segment(const struct map_cursor *cursor)
{
	return cursor->segment + 1 < cursor->map->segments.count;
}

static bool next_step_is_backward(const struct map_cursor *cursor)
{
	return cursor->axis == AXIS_VALUE && has_next_segment(cursor) &&
	       segment_of(cursor)[1].step_ns < 0;
}

/* The input from which the next segment takes over: halfway through the step. */
static uint64_t segment_end(const struct map_cursor *cursor)
{
	if (!has_next_segment(cursor) || next_step_is_backward(cursor))
		return UINT64_MAX;
	size_t last = segment_of(cursor)->last;

	return knot_at(cursor, last) / 2 + knot_at(cursor, last + 1) / 2 + 1;
}

static void pass_forward_steps(struct map_cursor *cursor, uint64_t input)
{
	while (segment_end(cursor) != UINT64_MAX && input >= segment_end(cursor))
		cursor->segment++;
}

static void set_line(struct map_cursor *cursor, size_t knot, uint64_t run, uint64_t rise)
{
	int shift = MAX(MULT_BITS - 1 + __builtin_clzll(rise) - __builtin_clzll(run), 0);

	cursor->from = knot_at(cursor, knot);
	cursor->to = cursor->map->knots.items[knot].on[!cursor->axis];
	cursor->shift = shift;
	cursor->mult = (uint64_t)(((unsigned __int128)rise << shift) / run);
}

static void extrapolate_from(struct map_cursor *cursor, size_t knot)
{
	long double slope = cursor->axis == AXIS_VALUE ? 1 / cursor->map->rate : cursor->map->rate;
	long double run = slope > 1 ? 0x1p62L / slope : 0x1p62L;
	uint64_t whole_run = MAX((uint64_t)run, 1);

	set_line(cursor, knot, whole_run, MAX((uint64_t)fminl(whole_run * slope, 0x1p63L), 1));
}

/* The last knot at or before @input, which lies between the segment's first and its last. */
static size_t knot_before(const struct map_cursor *cursor, uint64_t input)
{
	size_t low = segment_of(cursor)->first, high = segment_of(cursor)->last;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(knot_at(cursor, middle) <= input ? &low : &high) = middle;
	}
	return low;
}

void map_cursor_locate(struct map_cursor *cursor, uint64_t input)
{
	pass_forward_steps(cursor, input);
	size_t first = segment_of(cursor)->first, last = segment_of(cursor)->last;

	if (input < knot_at(cursor, first)) {
		extrapolate_from(cursor, first);
		cursor->start = 0;
		cursor->length = MIN(cursor->from, segment_end(cursor));
	} else if (input >= knot_at(cursor, last)) {
		extrapolate_from(cursor, last);
		cursor->start = cursor->from;
		cursor->length = segment_end(cursor) - cursor->start;
	} else {
		size_t knot = knot_before(cursor, input);
		const struct map_knot *left = &cursor->map->knots.items[knot];

		cursor->start = knot_at(cursor, knot);
		cursor->length = knot_at(cursor, knot + 1) - cursor->start;
		set_line(cursor, knot, cursor->length,
			 left[1].on[!cursor->axis] - left->on[!cursor->axis]);
	}
}

/* Whether the clock can have read @value before the backward step that ends the segment. */
static bool segment_can_hold(const struct map_cursor *cursor, uint64_t value)
{
	const struct clock_map *map = cursor->map;
	const struct map_knot *first = &map->knots.items[segment_of(cursor)->first];
	const struct map_knot *last = &map->knots.items[segment_of(cursor)->last];
	uint64_t gap_after = last[1].on[AXIS_REFERENCE] - last->on[AXIS_REFERENCE];
	uint64_t gap_before = cursor->segment
				      ? first->on[AXIS_REFERENCE] - first[-1].on[AXIS_REFERENCE]
				      : gap_after;

	return value >= first->on[AXIS_VALUE] - gap_before * map->rate &&
	       value <= last->on[AXIS_VALUE] + gap_after * map->rate;
}

void map_cursor_new_page(struct map_cursor *cursor, uint64_t first, uint64_t previous)
{
	if (likely(!has_next_segment(cursor)))
		return;
	for (bool went_back = first < previous;; went_back = false) {
		pass_forward_steps(cursor, went_back ? previous : first);
		if (!next_step_is_backward(cursor) ||
		    (!went_back && segment_can_hold(cursor, first)))
			break;
		cursor->segment++;
	}
	cursor->length = 0;
}
