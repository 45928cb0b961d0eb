// SPDX-License-Identifier: LGPL-2.1-or-later
/* Carries the readings of one clock on one CPU onto another clock, and says how well. */
#pragma once

#include "clock/clock_map.h"

/* Four on one machine, and on the way to another a link and four more. */
#define CONVERSION_HOP_LIMIT 9

/* The maps of a calibration. It copies what it needs, and does not change once it is built. */
struct clock_model;

struct clock_model *clock_model_build(const struct calibration *calibration);
void clock_model_free(struct clock_model *model);

/* The map that serves the most CPUs, or NULL if @clock has none, as mono_raw never has. */
const struct clock_map *clock_model_map(const struct clock_model *model, enum clock_id clock);

/* The CPU whose samples that map is made of. */
uint32_t clock_model_main_cpu(const struct clock_model *model, enum clock_id clock);

/* How far @cpu's clock was seen ahead of that map, at its furthest. False if it was not sampled. */
bool clock_model_skew(const struct clock_model *model, enum clock_id clock, uint32_t cpu,
		      int64_t *skew_ns);

/* The largest of those, in either direction. */
uint64_t clock_model_worst_skew(const struct clock_model *model, enum clock_id clock);

/* Whether some CPU differs by more than the samples' brackets explain, and so has its own map. */
bool clock_model_cpus_differ(const struct clock_model *model, enum clock_id clock);

/* The bound of times that are shown as @cpu's @clock gave them. */
uint64_t clock_model_own_bound(const struct clock_model *model, enum clock_id clock, uint32_t cpu);

/* It remembers where in time it is, so each CPU's stream of events needs its own. */
struct clock_conversion {
	struct map_cursor hops[CONVERSION_HOP_LIMIT];
	unsigned hop_count;
	uint64_t bound_ns;
	uint64_t steady_bound_ns; /* the part of it that is not due to steps or skew */
};

/* A @to of CLK_TSC gives cycles. -ENOLINK if nothing in the model relates the two clocks. */
MUST_CHECK int clock_conversion_init(struct clock_conversion *conversion,
				     const struct clock_model *model, enum clock_id from,
				     uint32_t cpu, enum clock_id to);

/* The same, onto the clock as @to_cpu has it, if that CPU was sampled. The above is MAIN_CPU. */
#define MAIN_CPU UINT32_MAX
MUST_CHECK int clock_conversion_init_onto(struct clock_conversion *conversion,
					  const struct clock_model *model, enum clock_id from,
					  uint32_t cpu, enum clock_id to, uint32_t to_cpu);

/* These go on from where @conversion ends: from a map's values, or through all of @rest. */
void clock_conversion_add_map(struct clock_conversion *conversion, const struct clock_map *map);
void clock_conversion_append(struct clock_conversion *conversion,
			     const struct clock_conversion *rest);

static inline uint64_t clock_convert(struct clock_conversion *conversion, uint64_t value)
{
	for (unsigned i = 0; i < conversion->hop_count; i++)
		value = map_cursor_apply(&conversion->hops[i], value);
	return value;
}

/* Call this with the time in each page's header. @previous is the last time before it, or 0. */
static inline void clock_conversion_new_page(struct clock_conversion *conversion, uint64_t first,
					     uint64_t previous)
{
	if (conversion->hop_count)
		map_cursor_new_page(&conversion->hops[0], first, previous);
}

/* What to add to ->bound_ns if @value lies before or after the samples. */
uint64_t clock_conversion_excess(const struct clock_conversion *conversion, uint64_t value);

/* False if a step back may let a later event come out earlier. */
bool clock_model_is_monotonic(const struct clock_model *model, enum clock_id clock);
