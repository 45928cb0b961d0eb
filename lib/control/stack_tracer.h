// SPDX-License-Identifier: LGPL-2.1-or-later
/* The kernel's watch for its deepest stack. */
#pragma once

#include "base/buffer.h"

enum stack_action {
	STACK_START,
	STACK_STOP,
	STACK_RESET,
};

MUST_CHECK int stack_tracer_do(enum stack_action action);

/* False too where the kernel has none. */
bool stack_tracer_is_running(void);

/* Appends whether it runs, and the deepest stack so far. */
MUST_CHECK int stack_tracer_describe(struct buffer *out);
