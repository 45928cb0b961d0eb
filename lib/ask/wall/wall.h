// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where each task's elapsed time went, and where it waited. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/user_symbols.h"

struct wall_waker {
	const char *name; /* "dd-123", "hard IRQ" */
	uint64_t time, count;
};

/* The waits of the tasks of one name, in one state, at one stack. */
struct wall_wait {
	const char *comm;
	enum task_state state;
	ARRAY(const char *) frames; /* innermost first: the kernel's, then the user's */
	size_t kernel_depth;
	uint64_t time, count;
	ARRAY(struct wall_waker *) wakers; /* most time first */
};

struct wall {
	struct analysis *analysis;
	bool user_stacks;
	ARRAY(const struct task *) rows;
	ARRAY(struct wall_wait *) waits; /* most time first */
	struct intern_table raw_waits, waits_by_text, wakers;
	struct user_symbols user_symbols;
	bool saw_kernel_stacks, saw_user_stacks;
};

/* Runs the pass. @analysis must outlive @wall, which starts as zeroes. */
int wall_measure(struct wall *wall, struct analysis *analysis, bool user_stacks);
void wall_free(struct wall *wall);

#define AUTO_WALL CLEANUP(wall_free) struct wall

/* Each shows @limit tasks and as many waits. */
void wall_print(const struct wall *wall, size_t limit, struct buffer *out);
void wall_print_json(const struct wall *wall, size_t limit, struct buffer *out);

/* "comm;[state];outermost;...;innermost NANOSECONDS", for all of the tasks' time. */
void wall_print_folded(const struct wall *wall, struct buffer *out);
