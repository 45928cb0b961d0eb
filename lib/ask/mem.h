// SPDX-License-Identifier: LGPL-2.1-or-later
/* trace-cmd's mem: what each function has allocated from the slab, and how much of it is waste. */
#pragma once

#include "analyze/pass.h"

/* Runs the pass, and appends a table for each machine. */
MUST_CHECK int mem_print(struct pass *pass, struct buffer *out);
