// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A simulated machine whose clocks are slewed, set and suspended, and a recorder that samples it.
 */
#pragma once

#include "clock/calibration.h"

#define CHANGE_LIMIT 24
#define ROUND_LIMIT 24

enum change_kind {
	CHANGE_NONE,
	CHANGE_RATE,
	CHANGE_STEP,
	CHANGE_SUSPEND,
};

/* The clocks from the moment of a change on. All times are on mono_raw. */
struct clock_state {
	uint64_t since;
	enum change_kind kind;
	uint32_t mult;
	long double mono;
	int64_t wall_offset, sleep_offset, local_offset, tsc_offset;
};

enum recorder_kind {
	RECORDER_WATCHING, /* record, with the probe on the timekeeper */
	RECORDER_LOSING,   /* the same, but some of the probe's events are lost */
	RECORDER_BLIND,	   /* record, without the probe */
	RECORDER_ABSENT,   /* a new process for each round, as with start, stop and extract */
	RECORDER_KINDS,
};

struct history {
	uint64_t seed;
	enum recorder_kind recorder;
	uint64_t rounds[ROUND_LIMIT];
	size_t round_count;
	struct clock_state states[CHANGE_LIMIT + 1];
	size_t state_count;
	bool has_jumps, goes_back;
	uint32_t widest_bracket_ns;
	bool has_perf_page;
};

/* Spread evenly over the orders of magnitude. */
uint64_t random_size(uint64_t *seed, uint64_t least, uint64_t most);

void history_make(struct history *history, uint64_t seed);

/* What @clock truly reads at @time. */
uint64_t history_read(const struct history *history, enum clock_id clock, uint64_t time);

/* Samples it, and takes the samples through the recorder's log in @fd and the file's option. */
void history_record(struct history *history, int fd, struct calibration *calibration);
