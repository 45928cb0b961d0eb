// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The kernel's saved_cmdlines has a line "PID NAME" for each task, and does not quote a newline in
 * a name. So a task can write what looks like another's line.
 */
#pragma once

#include "base/buffer.h"

#define KERNEL_NAME_LENGTH 15

/* The name that @pid has now, for the caller to free; or NULL. */
typedef char *(*name_lookup)(int32_t pid);

/*
 * Appends exactly one line for each task of @text, with its name as add_on_one_line() makes it.
 * A pid with several names, of which none can be told to be its own, is left out. @running, unless
 * NULL, settles what the text alone cannot.
 */
MUST_CHECK int cmdlines_normalize(struct span text, name_lookup running, struct buffer *out);
