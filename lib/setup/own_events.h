// SPDX-License-Identifier: LGPL-2.1-or-later
/* Keeps the recorder out of its own trace. */
#pragma once

#include "setup/setup.h"

/* @threads are the ids, as words. A dry run may give any one word in their place. */
MUST_CHECK int own_events_hide(const struct setup *setup, struct kernel_pids *pids,
			       const char *threads);

/* Appends a filter that holds if @field is none of @threads. */
MUST_CHECK int own_events_condition(const char *field, const char *threads, struct buffer *filter);
