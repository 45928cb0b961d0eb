// SPDX-License-Identifier: LGPL-2.1-or-later
/* Measures the running kernel's clocks against each other. One thread at a time may use one. */
#pragma once

#include "base/parse.h"
#include "clock/sample_log.h"

#define DEFAULT_SYNC_INTERVAL_MS 50

struct sampler;

enum sampler_round {
	ROUND_EVERY_CPU, /* before and after tracing: every one that a clock in use needs */
	ROUND_PERIODIC,	 /* during it: leaves isolated and nohz_full CPUs alone */
};

/* Of @clocks (CLOCK_BIT()s), those that user space can read here only through a marker. */
unsigned sampler_marker_clocks(unsigned clocks);

/*
 * Samples @clocks, and always mono, boot, tai, realtime and the TSC. For each marker clock,
 * @scratch[clock] is the directory of an instance that nothing else uses, already on that clock,
 * with tracing on, options/markers set, a full CPU mask and no events. It is held open until
 * sampler_close(). Unless @housekeeping is NULL, no other CPU is ever visited.
 */
struct sampler *sampler_open(unsigned clocks, const char *const scratch[CLK_COUNT],
			     const struct cpu_set *housekeeping);
void sampler_close(struct sampler *sampler);

/* Before the first round. @scratch is as timekeeper_reader.h has it. A failure does no harm. */
MUST_CHECK int sampler_watch_rate(struct sampler *sampler, const char *scratch, int cpu_count);

/*
 * Appends one round of samples to @log. It moves the calling thread between CPUs, passes over with
 * a warning those that will not run it, and puts its affinity back. The first round of a sampler is
 * an every-CPU one, whatever is asked for.
 */
MUST_CHECK int sampler_round(struct sampler *sampler, enum sampler_round round, struct buffer *log);
