// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What the clock sampler needs in the kernel: a scratch instance for each clock that only a marker
 * can read, and a kprobe that sees NTP change the clocks' rate. All are temporary in the journal.
 */
#pragma once

#include "clock/sampler.h"
#include "tracefs/journal.h"

struct clock_request {
	unsigned clocks;		    /* the CLOCK_BIT()s of those in use */
	bool periodic;			    /* there will be rounds while tracing runs */
	const struct cpu_set *housekeeping; /* the only CPUs to visit, or NULL */
};

/* CLOCK_BIT() of the clock that an instance is on, or 0 for one that cannot be sampled. */
unsigned clock_bit_of(const char *name);

/* Makes those changes, and opens a sampler that uses them. Close it before they are undone. */
struct sampler *setup_sampler_open(struct journal *journal, const struct clock_request *request);

/* Only adds the changes to the journal of a dry run. */
MUST_CHECK int setup_sampler_dry_run(struct journal *journal, const struct clock_request *request);

/* Fails if this user cannot measure all of @clocks, and they need measuring against each other. */
MUST_CHECK int setup_sampler_check(unsigned clocks);
