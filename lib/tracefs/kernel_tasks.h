// SPDX-License-Identifier: LGPL-2.1-or-later
/* Running tasks as the kernel's tracing knows them: their pids, and the names that it saves. */
#pragma once

#include "file/cmdlines.h"
#include "tracefs/kernel.h"

/* Whether the kernel's pids, which its filters take, are the ones that this process sees. */
bool sees_kernel_pids(void);

/* Fails if /proc is that of another pid namespace, so that its pids are not ours. */
MUST_CHECK int proc_check_is_ours(void);

/* The name that a trace would give @pid now, for the caller to free; or NULL. */
char *running_task_name(int32_t pid);

/* Appends the kernel's table of names as it is now, with one line for each task. */
MUST_CHECK int saved_cmdlines_read(struct buffer *text);

/* The same from any copy of that file. @running is as cmdlines_normalize() takes it. */
MUST_CHECK int saved_cmdlines_read_from(const char *path, name_lookup running, struct buffer *text);
