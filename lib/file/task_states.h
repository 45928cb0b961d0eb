// SPDX-License-Identifier: LGPL-2.1-or-later
/* The letters of sched_switch's prev_state, whose bits have moved from kernel to kernel. */
#pragma once

#include "base/buffer.h"
#include "file/format.h"

#define TASK_STATE_BITS 32

struct task_states {
	char letters[TASK_STATE_BITS + 1]; /* by bit */
};

/* From the table in the type's print format; without one, the letters of kernels since 4.14. */
struct task_states task_states_of(const struct event_type *sched_switch);

/* "S", "D|K", or "R" if no known bit is set. */
void task_states_add(struct buffer *out, const struct task_states *states, uint64_t prev_state);
