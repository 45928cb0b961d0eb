// SPDX-License-Identifier: LGPL-2.1-or-later
/* How many events never reached the file, from the kernel's counters. */
#pragma once

#include "file/extension.h"
#include "tracefs/kernel.h"

/* Between the CPUs' parts in the text that stats_read() gives. */
#define STATS_SEPARATOR "\f"

/* In events, since the buffer was last emptied. */
struct cpu_stats {
	uint64_t entries; /* still in the buffer */
	uint64_t overwritten, dropped, read;
};

/* Appends the stats file of each CPU, after a line "CPU: N". */
int stats_read(const char *instance, int cpu_count, struct buffer *text);

/* One CPU's part. What it lacks is 0. */
struct cpu_stats stats_parse(const char *text);

/* Parses the next CPU's part of such a text, and moves on. Past the end it gives zeroes. */
struct cpu_stats stats_next(const char **text);

struct cpu_stats stats_add(struct cpu_stats a, struct cpu_stats b);

int stats_total(const char *instance, int cpu_count, struct cpu_stats *total);

/* Whether the buffer was cleared between two readings, which it may be without this showing. */
bool stats_went_back(struct cpu_stats before, struct cpu_stats after);

/* What was counted between two readings; all of @after if they went back. */
struct cpu_stats stats_since(struct cpu_stats before, struct cpu_stats after);

/* What became of the events of one instance. */
struct tally {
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

int tally_add(struct tally *tally, const struct cpu_outcome *outcome);

/* A size in KiB at which the buffer would have held all that was lost from it. */
uint64_t tally_sufficient_kb(const struct tally *tally, uint64_t buffer_kb);

/* Logs the losses, if there are any, as errors: no -q hides them. */
void tally_report(const struct tally *tally, const char *instance, uint64_t buffer_kb);
