// SPDX-License-Identifier: LGPL-2.1-or-later
/* One clock against its reference: a line through each pair of samples, broken at each step. */
#pragma once

#include "clock/calibration.h"

#define BOUND_UNKNOWN UINT64_MAX

static inline uint64_t bound_add(uint64_t a, uint64_t b)
{
	return a + b < a ? BOUND_UNKNOWN : a + b;
}

/* Rounded up. */
uint64_t bound_from(long double ns);

/* Two times on a map's reference. */
struct time_range {
	uint64_t first, last;
};

/* What the other clocks tell of the time over which one was sampled, on its reference. */
struct clock_context {
	uint64_t end;			   /* of the recording, or 0 */
	ARRAY(struct time_range) suspends; /* in order; the machine slept somewhere in each */
	bool has_slept;			   /* at any time since it booted */
	bool growing;			   /* as in the calibration */
};

enum map_axis {
	AXIS_VALUE,
	AXIS_REFERENCE
};

struct map_knot {
	uint64_t on[2]; /* by axis */
	bool follows_step;
};

/* The knots between two steps. They rise on both axes. */
struct map_segment {
	size_t first, last;
	int64_t step_ns; /* how far the clock jumped between the segment before and this one */
};

/* Segments over which the samples' values rise, so that a reading has only one place in them. */
struct map_run {
	size_t first, last; /* knots */
};

struct clock_map {
	struct clock_traits traits;
	ARRAY(struct map_knot) knots;
	ARRAY(struct map_segment) segments;
	ARRAY(struct map_run) runs;
	long double rate;	/* ticks for each nanosecond of the reference, over the whole run */
	long double rate_error; /* the fraction by which that may be wrong outside the samples */
	uint64_t sample_error_ns;  /* of the worst knot or thinned sample */
	struct time_range sampled; /* from its first sample to the end of the recording */
	bool growing;

	/* The rest is from map_bound.c. */
	long double wander;  /* the fraction by which the rate may stray where nothing watched */
	long double stretch; /* the most by which a conversion multiplies an error */
	uint64_t steady_bound_ns; /* what the bound would be without steps */
	uint64_t bound_ns[2];	  /* of a conversion from each axis, from the first knot on */
	uint64_t hidden_ns;	  /* how far a page may have the clock's own readings wrong */
	bool may_go_back;
	bool uncounted_steps;  /* so a reading says nothing certain of when it was made */
	bool may_step_outside; /* before the first sample, or after the last */
};

/* -ENOLINK if the samples give no rate. @context may be NULL. */
MUST_CHECK int clock_map_build(struct clock_map *map, const struct clock_series *series,
			       const struct clock_context *context);
void clock_map_free(struct clock_map *map);

/* Converts one stream of readings from one axis of a map to the other. */
struct map_cursor {
	/* The line in use, and the inputs for which it holds: from ->start, for ->length. */
	uint64_t start, length;
	uint64_t from, to, mult;
	unsigned shift;
	uint64_t latest; /* the last result */
	const struct clock_map *map;
	enum map_axis axis;
	size_t run;
};

struct map_cursor map_cursor_on(const struct clock_map *map, enum map_axis axis);

static inline uint64_t map_cursor_line(const struct map_cursor *cursor, uint64_t input)
{
	struct wide distance = wide_of_signed((int64_t)(input - cursor->from));
	struct wide moved = wide_shift_right_signed(wide_product(distance, wide_of(cursor->mult)),
						    cursor->shift);
	struct wide result = wide_add(wide_of(cursor->to), moved);

	return unlikely(wide_is_negative(result)) ? 0 : result.low;
}

/* map_cursor_apply() for an input that is not on the line in use. */
uint64_t map_cursor_locate(struct map_cursor *cursor, uint64_t input);

static inline uint64_t map_cursor_apply(struct map_cursor *cursor, uint64_t input)
{
	return cursor->latest = likely(input - cursor->start < cursor->length)
					? map_cursor_line(cursor, input)
					: map_cursor_locate(cursor, input);
}

/*
 * The kernel hides a backward step until the next page, so only a page's first time can show that
 * one was passed. @previous is the last time before that page, or 0.
 */
void map_cursor_new_page(struct map_cursor *cursor, uint64_t first, uint64_t previous);

/* What to add to the bound for an input that lies outside the samples. */
uint64_t map_cursor_excess(const struct map_cursor *cursor, uint64_t input);
