// SPDX-License-Identifier: LGPL-2.1-or-later
/* Gives KernelShark a file that it shows truly. */
#pragma once

#include "base/names.h"
#include "base/progress.h"

/*
 * Does nothing if the trace at @path will do as it is. Otherwise writes private temporary copies of
 * it and of its companions, and adds their names for the caller to unlink, even after a failure.
 * @clock is the timeline, or NULL for the default.
 */
MUST_CHECK int viewable_copy(const char *path, const char *clock, const struct progress *progress,
			     struct names *copies);
