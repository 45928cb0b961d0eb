// SPDX-License-Identifier: LGPL-2.1-or-later
/* Measures the running kernel's clocks against each other. One thread at a time may use one. */
#pragma once

#include "base/buffer.h"
#include "clock/calibration.h"

#define DEFAULT_SYNC_INTERVAL_MS 50

struct sampler;

enum sampler_round {
	ROUND_EVERY_CPU, /* before and after tracing */
	ROUND_PERIODIC,	 /* during it: leaves isolated and nohz_full CPUs alone */
};

/* Of @clocks (CLOCK_BIT()s), those that user space can read here only through a marker. */
unsigned sampler_marker_clocks(unsigned clocks);

/*
 * Samples @clocks, and always mono, boot, tai, realtime and the TSC. For each marker clock,
 * @scratch[clock] is the directory of an instance that nothing else uses, already on that clock,
 * with tracing on, options/markers set, a full CPU mask and no events. It is held open until
 * sampler_close().
 */
struct sampler *sampler_open(unsigned clocks, const char *const scratch[CLK_COUNT]);
void sampler_close(struct sampler *sampler);

/*
 * Appends one round of samples to @log. It moves the calling thread between CPUs, and puts its
 * affinity back. The first round of a sampler is an every-CPU one, whatever is asked for.
 */
int sampler_round(struct sampler *sampler, enum sampler_round round, struct buffer *log);

/* For a thread that does little else: keeps it where periodic rounds run, so they need no
 * migration. */
void sampler_settle(const struct sampler *sampler);

/* A log is plain bytes, to be kept in a file. Logs of one boot may be joined, oldest first. */
int calibration_replay(struct calibration *calibration, struct span log);

/* Replays from the start of a file, in constant memory. A torn last entry is passed over. */
int calibration_replay_file(struct calibration *calibration, int fd, const char *what);
