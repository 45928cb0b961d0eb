// SPDX-License-Identifier: LGPL-2.1-or-later
/* trace-cmd's mem: what each function has allocated from the slab, and how much of it is waste. */
#pragma once

#include "analyze/analysis.h"

/* Runs the pass, and appends the table. */
int mem_print(struct analysis *analysis, struct buffer *out);
