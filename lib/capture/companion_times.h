// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a companion's file says about its times, besides its link. */
#pragma once

#include "capture/spool.h"
#include "clock/link.h"
#include "file/reader.h"

struct companion_times {
	const struct spool *spool;
	const struct trace_file *description;
	const struct trace_header *controller;
	struct clock_link *link;
	bool was_cut; /* so its last events may be later than its last samples */
};

/*
 * Gives @header a TIME_SHIFT, with which stock readers show its top level in step with the
 * controller's, and sets the link's ->extra_bound_ns.
 */
MUST_CHECK int companion_times_add(const struct companion_times *times,
				   struct trace_header *header);
