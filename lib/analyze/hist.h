// SPDX-License-Identifier: LGPL-2.1-or-later
/* trace-cmd's hist: the commonest functions and events of each task, and the calls that led there.
 */
#pragma once

#include "analyze/analysis.h"

/* Runs the pass, and appends the text. @merge_tasks is -P. */
int hist_print(struct analysis *analysis, bool merge_tasks, struct buffer *out);
