// SPDX-License-Identifier: LGPL-2.1-or-later
/* Runs the clock sampler, with the scratch instances that it needs, into a file. */
#pragma once

#include "clock/sampler.h"
#include "tracefs/journal.h"

/* What `start` measured, for the `extract` that follows. */
#define START_CLOCKS_PATH STATE_DIRECTORY "/start-clocks"

/* The system of the kprobe that watches the timekeeper starts with this. */
#define OWN_PROBE_PREFIX "ticktrace_"

struct clock_request {
	unsigned clocks;		    /* the CLOCK_BIT()s of those in use */
	bool periodic;			    /* there will be rounds while tracing runs */
	const struct cpu_set *housekeeping; /* the only CPUs to visit, or NULL */
};

struct clock_log {
	struct sampler *sampler;
	int fd;
	struct sample_store store;
};

/* CLOCK_BIT() of the clock that an instance is on, or 0 for one that cannot be sampled. */
unsigned clock_bit_of(const char *name);

/* Appends to a dry run's journal what clock_log_open() would do to the kernel. */
int clock_log_rehearse(struct journal *journal, const struct clock_request *request);

/* It takes @fd over, whatever happens. */
int clock_log_open(struct clock_log *log, struct journal *journal,
		   const struct clock_request *request, int fd);

/* Appends a round to the file, which other processes may be appending to as well. */
int clock_log_round(struct clock_log *log, enum sampler_round round);

/* For the many samples that another thread takes with ->sampler. They are thinned as they come. */
int clock_log_write(struct clock_log *log, struct span samples);

/* Before the journal is undone. Safe on a zeroed structure. */
void clock_log_close(struct clock_log *log);

#define AUTO_CLOCK_LOG CLEANUP(clock_log_close) struct clock_log
