// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * This folder has the verbs that look at or change tracefs without recording: list, stat, stop,
 * clear, snapshot, reset, sqlhist and the like. What they change stays changed. Those that would
 * take events or settings from under a running recording refuse to, having asked its journal.
 *
 * The targets are the instances that such a verb acts on: those that -B, -a and -t name.
 */
#pragma once

#include "tracefs/kernel.h"

struct targets {
	struct names named;
	bool all; /* every instance, but not the top level */
	bool top;
};

#define AUTO_TARGETS CLEANUP(targets_free) struct targets

void targets_free(struct targets *targets);

/* As trace-cmd takes -a where it changes something: it has the top level, unless there is a -B. */
static inline void targets_widen_all(struct targets *targets)
{
	targets->top |= targets->all && !targets->named.all.count;
}

/* Whether none was chosen, which means the top level. */
bool targets_are_default(const struct targets *targets);

/* Adds them once each, sorted, the top level as "". Fails if a named one does not exist. */
MUST_CHECK int targets_resolve(const struct targets *targets, struct names *into);

/* Fails if a recording is using one of them. */
MUST_CHECK int targets_check_idle(const struct names *instances);
