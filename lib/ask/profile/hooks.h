// SPDX-License-Identifier: LGPL-2.1-or-later
/* trace-cmd's -H: two events, and the fields that make them a pair. */
#pragma once

#include "analyze/event_names.h"

#define HOOK_SYNTAX "[SYSTEM:]START,FIELD[,PID_FIELD]/[SYSTEM:]END,FIELD[,FLAGS]"

struct hook_side {
	struct event_name name;
	char field[EVENT_NAME_SIZE];
};

struct hook {
	struct hook_side start, end;
	char pid_field[EVENT_NAME_SIZE]; /* "" for the task that the start happens in */
	bool pinned, stack, global;
};

MUST_CHECK int hook_parse(struct hook *hook, const char *text);

/* The pairs that a profile always has, as hooks, and a NULL. -G makes those with 'p' global. */
extern const char *const standard_hooks[];
