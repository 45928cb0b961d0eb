// SPDX-License-Identifier: LGPL-2.1-or-later
/* The tasks that -P, -F and --cgroup mean. The kernel filters by thread, not by process. */
#pragma once

#include "setup/plan.h"

/* Fails if one is not there, and warns of threads that would be left out. */
MUST_CHECK int chosen_tasks_check(const struct plan *plan, const struct plan_instance *instance);

MUST_CHECK int chosen_tasks_check_cgroup(const struct plan *plan);

/* Appends the ids for the kernel's filter as words, but for the command's. */
MUST_CHECK int chosen_tasks_list(const struct plan *plan, const struct plan_instance *instance,
				 struct buffer *words);

/* Whether the threads that the plan's command starts would not be traced. */
bool chosen_tasks_leave_out_threads(const struct plan *plan);

/* Warns, and returns true, if such a command has other threads now. */
bool chosen_tasks_warn_of_command(pid_t command);
