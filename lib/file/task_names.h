// SPDX-License-Identifier: LGPL-2.1-or-later
/* The name of each pid: from a file's saved command lines, and then from its events. */
#pragma once

#include "base/map.h"

#define TASK_NAME_LIMIT 255 /* the kernel's are 15 bytes at most */

struct task_names {
	struct map by_pid;
};

/* Adds the lines of a saved_cmdlines text. */
MUST_CHECK int task_names_load(struct task_names *names, struct span text);
void task_names_free(struct task_names *names);

/* Names a pid that has no name yet. */
void task_names_learn(struct task_names *names, int32_t pid, struct span name);

/* For a live trace, where names change. Returns whether the pid had another one. */
bool task_names_replace(struct task_names *names, int32_t pid, const char *name);

/* "<idle>" for pid 0; NULL if unknown. Valid until it is replaced or freed. */
static inline const char *task_name_known(const struct task_names *names, int32_t pid)
{
	return pid ? map_get(&names->by_pid, (uint32_t)pid) : "<idle>";
}

/* "<...>" if unknown, as the kernel prints it. */
static inline const char *task_name(const struct task_names *names, int32_t pid)
{
	return task_name_known(names, pid) ?: "<...>";
}
