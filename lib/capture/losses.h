// SPDX-License-Identifier: LGPL-2.1-or-later
/* How many events never reached the file, from the kernel's counters. */
#pragma once

#include "file/extension.h"
#include "tracefs/cpu_stats.h"

/* What became of the events of one instance. */
struct event_counts {
	struct losses losses;
	uint64_t events, bytes; /* in the file */
	uint64_t in_kernel;	/* lost because its buffer was full */
	uint64_t unsaved;	/* lost to a failure or a kill */
	uint64_t cut;		/* left out by -m */
	uint64_t worst_bytes;	/* the most that one CPU lost in the kernel */
};

struct cpu_outcome {
	uint32_t cpu;
	struct cpu_stats stats; /* ->entries are those that will never be read */
	uint64_t events, bytes; /* in the file */
	bool size_limited;
};

MUST_CHECK int event_counts_add(struct event_counts *counts, const struct cpu_outcome *outcome);

/* A size in KiB at which the buffer would have held all that was lost from it. */
uint64_t event_counts_sufficient_kb(const struct event_counts *counts, uint64_t buffer_kb);

/* Logs the losses, if there are any, as errors: no -q hides them. */
void event_counts_log(const struct event_counts *counts, const char *instance, uint64_t buffer_kb);
