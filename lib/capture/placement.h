// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The CPUs on which the recorder runs. Threads and supervisors inherit them from the calling
 * thread.
 */
#pragma once

#include "base/parse.h"

/* All zeroes is one that has changed nothing. */
struct placement {
	bool moved, disabled_huge_pages;
	struct cpu_set before;
};

/* Keeps the calling thread on @housekeeping, or if that is NULL, off the quiet CPUs. */
MUST_CHECK int placement_enter(struct placement *placement, const struct cpu_set *housekeeping);

/* Keeps it off @busy too, if that leaves it a CPU. */
void placement_avoid(struct placement *placement, const struct cpu_set *busy);

/* Gives the caller back its CPUs and its use of huge pages. Safe after a fork. */
void placement_leave(const struct placement *placement);

/* Call it after the last visit to a quiet CPU, and before tracing starts. */
void placement_forget_other_cpus(void);
