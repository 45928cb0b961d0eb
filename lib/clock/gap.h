// SPDX-License-Identifier: LGPL-2.1-or-later
/* The time between two neighbouring samples, and what happened to the clock in it. */
#pragma once

#include "clock/clock_map.h"

/* Integer rounding, in a conversion and in the readings. */
#define ROUNDING_NS 2

/* No rate strays further: adjtimex allows a tenth, and the kernel's phase-locked loop an eighth. */
#define KERNEL_WANDER 0.25L

struct sample_gap {
	const struct clock_sample *from, *to;
	long double length_ns;
	long double ticks; /* how far the clock went */
	long double noise_ns;
	bool slept; /* a suspend may have disturbed the clock */
	bool stepped;
};

struct sample_gaps {
	ARRAY(struct sample_gap) all;
};

/* How much further the clock went than it would have at @rate. */
static inline long double gap_surplus_ns(const struct sample_gap *gap, long double rate)
{
	return gap->ticks / rate - gap->length_ns;
}

/* Sets the last group of members of a map that is otherwise built. */
void map_find_bounds(struct clock_map *map, const struct sample_gaps *gaps,
		     const struct clock_context *context);
