// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What the kernel's timekeeper did between two samples. mono advances by the hardware counter times
 * a multiplier, which changes only in the timekeeper's updates: at a tick, or in a call such as
 * adjtimex. A kprobe notes the multiplier at each, so mono's shape between two samples is known.
 */
#pragma once

#include "clock/calibration.h"

/* What follows "p:GROUP/EVENT" in dynamic_events. The offsets are those of struct tk_read_base. */
#define TIMEKEEPER_PROBE                                                                           \
	"update_vsyscall mask=+8($arg1):u64 mult=+24($arg1):u32 shift=+28($arg1):u32"

struct timekeeper_update {
	uint64_t time; /* on mono_raw */
	uint32_t mult;
	bool by_task; /* and not by a tick */
};

/* Makes samples of mono from updates. All zeroes but for ->resolution_ns has seen nothing. */
struct rate_history {
	uint32_t resolution_ns;
	ARRAY(struct timekeeper_update) updates; /* since the last sample, in any order */
	unsigned blind_gaps;			 /* in this many more, updates may be missing */
	bool has_sample;
	struct clock_sample last;
	uint32_t mult; /* in force at that sample; 0 if it is not known */
	/* The range in which the multiplier that would make mono keep pace with mono_raw lies. */
	long double least_unit, most_unit;
};

/* Some updates have been lost, on either side of the sample that was last taken. */
static inline void rate_history_lose(struct rate_history *history)
{
	history->blind_gaps = 2;
}

/* How many updates since the last sample were made by tasks, or -1 if that is not known. */
MUST_CHECK int rate_history_calls(const struct rate_history *history);

/*
 * Takes a measured sample of mono, once every update before it has been added. Gives @emit a sample
 * for each change of rate since the last, and then that one, with the evidence that there is.
 */
typedef void (*sample_sink)(const struct clock_sample *sample, void *context);
void rate_history_explain(struct rate_history *history, struct clock_sample sample,
			  sample_sink emit, void *context);

void rate_history_free(struct rate_history *history);
