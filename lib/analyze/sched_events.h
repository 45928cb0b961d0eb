// SPDX-License-Identifier: LGPL-2.1-or-later
/* Drives an analysis's task states from the scheduler's events. */
#pragma once

#include "analyze/analysis.h"

/* sched_switch's prev_state in the letters of the file's own format: "R", "R+", "D|K". */
struct state_letters {
	char text[32];
};

struct state_letters sched_state_letters(const struct event_type *sched_switch, uint64_t state);

int sched_events_subscribe(struct analysis *analysis);

/* Also gives each waiting task the stacks that follow its switch. */
int sched_stacks_subscribe(struct analysis *analysis);

bool sched_saw_wakeups(const struct analysis *analysis);
