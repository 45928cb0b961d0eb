// SPDX-License-Identifier: LGPL-2.1-or-later
/* One clock against its reference: a line through each pair of samples, broken at each step. */
#pragma once

#include "clock/calibration.h"

#define BOUND_UNKNOWN UINT64_MAX

static inline uint64_t bound_add(uint64_t a, uint64_t b)
{
	return a + b < a ? BOUND_UNKNOWN : a + b;
}

enum map_axis {
	AXIS_VALUE,
	AXIS_REFERENCE
};

struct map_knot {
	uint64_t on[2]; /* by axis */
};

/* The knots between two steps. They rise on both axes. */
struct map_segment {
	size_t first, last;
	int64_t step_ns; /* how far the clock jumped between the segment before and this one */
};

struct clock_map {
	struct clock_traits traits;
	ARRAY(struct map_knot) knots;
	ARRAY(struct map_segment) segments;
	long double rate;	/* ticks for each nanosecond of the reference, over the whole run */
	long double rate_error; /* the fraction by which that may be wrong outside the samples */
	uint64_t sample_error_ns; /* of the worst knot or thinned sample */
	uint64_t bound_ns[2]; /* of a conversion from each axis, between the first knot and the last
			       */
};

/* -ENOLINK if the samples give no rate. */
int clock_map_build(struct clock_map *map, const struct clock_series *series);
void clock_map_free(struct clock_map *map);

/* Converts from one axis of a map to the other. It only ever moves on to later segments. */
struct map_cursor {
	/* The line in use, and the inputs for which it holds: from ->start, for ->length. */
	uint64_t start, length;
	uint64_t from, to, mult;
	unsigned shift;
	const struct clock_map *map;
	enum map_axis axis;
	size_t segment;
};

void map_cursor_locate(struct map_cursor *cursor, uint64_t input);

static inline uint64_t map_cursor_apply(struct map_cursor *cursor, uint64_t input)
{
	if (unlikely(input - cursor->start >= cursor->length))
		map_cursor_locate(cursor, input);
	__int128 moved = (__int128)(int64_t)(input - cursor->from) * cursor->mult >> cursor->shift;

	return likely(moved >= -(__int128)cursor->to) ? cursor->to + (uint64_t)moved : 0;
}

/*
 * The kernel hides a backward step until the next page, so only a page's first time can show that
 * one was passed. @previous is the last time before that page, or 0.
 */
void map_cursor_new_page(struct map_cursor *cursor, uint64_t first, uint64_t previous);

/* What to add to the bound for an input that lies outside the samples. */
uint64_t map_cursor_excess(const struct map_cursor *cursor, uint64_t input);
