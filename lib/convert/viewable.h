// SPDX-License-Identifier: LGPL-2.1-or-later
/* Gives KernelShark a file that it shows truly. */
#pragma once

#include "base/progress.h"

/*
 * Sets *@copy to NULL if the trace at @path will do as it is. Otherwise writes a private temporary
 * one, whose name the caller unlinks and frees. @clock is the timeline, or NULL for the default.
 */
MUST_CHECK int viewable_copy(const char *path, const char *clock, const struct progress *progress,
			     char **copy);
