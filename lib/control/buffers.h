// SPDX-License-Identifier: LGPL-2.1-or-later
/* Pausing, emptying and swapping the kernel's ring buffers. */
#pragma once

#include "control/targets.h"

#define ALL_CPUS (-1)

/* Lets the kernel write to the buffers, or stops it. Warns of instances that a default misses. */
MUST_CHECK int buffers_switch(const struct targets *targets, bool on);

MUST_CHECK int buffers_clear(const struct targets *targets);

/* Numbered as the snapshot file takes them. */
enum snapshot_action {
	SNAPSHOT_FREE,
	SNAPSHOT_TAKE,
	SNAPSHOT_CLEAR,
};

MUST_CHECK int buffers_snapshot(const char *instance, int64_t cpu, enum snapshot_action action);

/* Gives "@name" or "per_cpu/cpuN/@name", or says which of instance, CPU and file is missing. */
MUST_CHECK int buffers_find_file(const char *instance, int64_t cpu, const char *name,
				 struct kernel_path *file);

/* Gives the file @name of the one event that "[SYSTEM:]EVENT" means. */
MUST_CHECK int buffers_find_event_file(const char *instance, const char *event, const char *name,
				       struct kernel_path *file);
