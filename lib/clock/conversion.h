// SPDX-License-Identifier: LGPL-2.1-or-later
/* Carries the readings of one clock on one CPU onto another clock, and says how well. */
#pragma once

#include "clock/map.h"

#define CONVERSION_HOP_LIMIT 4

/* The maps of a calibration. It copies what it needs, and does not change once it is built. */
struct clock_model;

struct clock_model *clock_model_build(const struct calibration *calibration);
void clock_model_free(struct clock_model *model);

/* It remembers where in time it is, so each CPU's stream of events needs its own. */
struct clock_conversion {
	struct map_cursor hops[CONVERSION_HOP_LIMIT];
	unsigned hop_count;
	uint64_t bound_ns;
};

/* A @to of CLK_TSC gives cycles. -ENOLINK if nothing in the model relates the two clocks. */
int clock_conversion_init(struct clock_conversion *conversion, const struct clock_model *model,
			  enum clock_id from, uint32_t cpu, enum clock_id to);

static inline uint64_t clock_convert(struct clock_conversion *conversion, uint64_t value)
{
	for (unsigned i = 0; i < conversion->hop_count; i++)
		value = map_cursor_apply(&conversion->hops[i], value);
	return value;
}
