// SPDX-License-Identifier: LGPL-2.1-or-later
/* Keeps the names of tasks up to date while they run, exec and come and go. */
#pragma once

#include "file/task_names.h"

/* All zeroes is ready for use. */
struct task_namer {
	struct map checked;	 /* the pids of this batch */
	struct task_names saved; /* the kernel's table, read once a batch at most */
	bool has_saved;
};

/* Gives @pid its present name in @names, once a batch. Returns whether it had another one. */
bool task_namer_update(struct task_namer *namer, struct task_names *names, int32_t pid);

/* Ends a batch, and frees all that the namer holds. */
void task_namer_reset(struct task_namer *namer);
