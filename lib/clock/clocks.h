// SPDX-License-Identifier: LGPL-2.1-or-later
/* The clocks that ticktrace knows. */
#pragma once

#include "base/error.h"
#include "base/human.h"
#include "base/wide.h"

enum clock_id {
	CLK_LOCAL,
	CLK_GLOBAL,
	CLK_PERF,
	CLK_MONO,
	CLK_MONO_RAW,
	CLK_BOOT,
	CLK_TAI,
	CLK_UPTIME,
	CLK_COUNTER,
	CLK_TSC,      /* the CPU's counter: on arm64, the architected one */
	CLK_REALTIME, /* a timeline only: no instance can run on it */
	CLK_COUNT,
	CLK_UNKNOWN = CLK_COUNT, /* such as ppc-tb: recorded and shown, but not related to others */
};

#define CLOCK_BIT(id) (1U << (id))

/* The kernel's name for it. */
const char *clock_name(enum clock_id id);

/* "tsc2nsec", which trace-cmd writes in place of the TSC's name, finds CLK_TSC. */
enum clock_id clock_find(const char *name);

bool clock_counts_ns(enum clock_id id);

/* Seconds for a clock that counts nanoseconds, else the integer, as the kernel prints them. */
struct short_text clock_reading_text(enum clock_id id, uint64_t value);

/* A clock that --timeline may name. "tsc2nsec" gives CLK_TSC. */
MUST_CHECK int timeline_clock_parse(const char *name, enum clock_id *id);
const char *timeline_clock_name(enum clock_id id);

/* The name in brackets in the text of a trace_clock file, for the caller to free; or NULL. */
char *selected_clock(struct span trace_clock);

/* nanoseconds = cycles * mult >> shift. A mult of 0 stands for "none". */
struct tsc_scale {
	uint32_t mult, shift;
};

static inline uint64_t tsc_to_ns(struct tsc_scale scale, uint64_t cycles)
{
	return wide_shift_right(wide_multiply(cycles, scale.mult), scale.shift).low;
}
