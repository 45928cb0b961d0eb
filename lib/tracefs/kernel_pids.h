// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * In a pid namespace, the kernel's filters and events have other pids than we do. A task's kernel
 * pid is learned by waiting for it: the sched_process_wait event has that pid, whoever's child the
 * task is, and a marker that we write shows which of those events are ours.
 */
#pragma once

#include "base/map.h"
#include "tracefs/journal.h"

struct kernel_pids {
	struct journal *journal;
	const char *borrowed; /* an instance to use if we cannot make one, or NULL */
	struct map known;     /* of pid_t */
};

/* Whether kernel_pids_learn() can work. */
bool kernel_pids_can_learn(const struct kernel_pids *pids);

/* For pids as words. It does nothing outside a pid namespace, nor for those that it knows. */
MUST_CHECK int kernel_pids_learn(struct kernel_pids *pids, const char *words);

/* Negative if it has not been learned, or the task had gone. */
pid_t kernel_pid_of(const struct kernel_pids *pids, pid_t pid);

/* Learns what it can, and appends the kernel's pids as words. Those that it lacks are left out. */
MUST_CHECK int kernel_pids_translate(struct kernel_pids *pids, const char *words,
				     struct buffer *translated);

void kernel_pids_free(struct kernel_pids *pids);
