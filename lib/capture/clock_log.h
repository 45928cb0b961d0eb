// SPDX-License-Identifier: LGPL-2.1-or-later
/* Runs the clock sampler, with the scratch instances that it needs, into a file. */
#pragma once

#include "capture/journal.h"
#include "clock/sampler.h"

/* What `start` measured, for the `extract` that follows. */
#define START_CLOCKS_PATH STATE_DIRECTORY "/start-clocks"

struct clock_log {
	struct sampler *sampler;
	int fd;
};

/* CLOCK_BIT() of the clock that an instance is on, or 0 for one that cannot be sampled. */
unsigned clock_bit_of(const char *name);

/* Prepares the scratch instances for @clocks. In a dry run, that is all. */
int clock_log_prepare(struct journal *journal, unsigned clocks);

/* Does that too. It takes @fd over, whatever happens. */
int clock_log_open(struct clock_log *log, struct journal *journal, unsigned clocks, int fd);

int clock_log_round(struct clock_log *log, enum sampler_round round);

/* For samples that someone else has taken with ->sampler. */
int clock_log_write(struct clock_log *log, struct span samples);

/* Before the journal is undone. Safe on a zeroed structure. */
void clock_log_close(struct clock_log *log);

#define AUTO_CLOCK_LOG CLEANUP(clock_log_close) struct clock_log
