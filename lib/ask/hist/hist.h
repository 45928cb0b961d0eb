// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * trace-cmd's hist: the commonest functions and events of each task, and the calls that led there.
 */
#pragma once

#include "analyze/call_tree.h"
#include "analyze/pass.h"

/* What is gathered for one machine. */
struct hist {
	struct analysis *analysis;
	bool merge_tasks; /* -P */
	/*
	 * Outermost first. A root's frame is a pid; any other is a name's address. Events are
	 * marked.
	 */
	struct call_tree chains;
	struct map tasks;
	struct map names; /* by address */
};

/* Runs the pass. Each machine's ->state is then a struct hist. */
MUST_CHECK int hist_measure(struct pass *pass, bool merge_tasks);

/* Appends the text, which may be long: @drain is called to take some away and empty @out. */
MUST_CHECK int hist_print(const struct pass *pass, struct buffer *out,
			  int (*drain)(struct buffer *out));
