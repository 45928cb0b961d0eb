// SPDX-License-Identifier: LGPL-2.1-or-later
/* The counters that the kernel keeps for each CPU's buffer, in per_cpu/cpuN/stats. */
#pragma once

#include "tracefs/kernel.h"

/* Between the CPUs' parts in the text that stats_read() gives. */
#define STATS_SEPARATOR "\f"

/* In events, since the buffer was last emptied. */
struct cpu_stats {
	uint64_t entries; /* still in the buffer */
	uint64_t overwritten, dropped, read;
};

/* Appends the stats file of each CPU, after a line "CPU: N". */
MUST_CHECK int stats_read(const char *instance, int cpu_count, struct buffer *text);

/* The same for one CPU, which follows those that @text has. */
MUST_CHECK int stats_read_cpu(const char *instance, int cpu, struct buffer *text);

/* One CPU's part. What it lacks is 0. */
struct cpu_stats stats_parse(const char *text);

/* Parses the next CPU's part of such a text, and moves on. Past the end it gives zeroes. */
struct cpu_stats stats_next(const char **text);

struct cpu_stats stats_add(struct cpu_stats a, struct cpu_stats b);

MUST_CHECK int stats_total(const char *instance, int cpu_count, struct cpu_stats *total);

/* Whether the buffer was cleared between two readings, which it may be without this showing. */
bool stats_went_back(struct cpu_stats before, struct cpu_stats after);

/* What was counted between two readings; all of @after if they went back. */
struct cpu_stats stats_since(struct cpu_stats before, struct cpu_stats after);
