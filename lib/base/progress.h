// SPDX-License-Identifier: LGPL-2.1-or-later
/* How far the writing of a trace file has got. */
#pragma once

#include "base/base.h"

struct progress_state {
	uint64_t bytes;		/* of pages, before compression */
	uint64_t total_bytes;	/* 0 if the writer cannot know it beforehand */
	size_t buffer, buffers; /* then: which per-CPU buffer this is, from 1, and of how many */
};

struct progress {
	/* Called after each block, and with NULL when the file is finished or has failed. */
	void (*report)(const struct progress_state *state, void *context);
	void *context;
};

/* @progress may be NULL. */
static inline void progress_report(const struct progress *progress,
				   const struct progress_state *state)
{
	if (progress)
		progress->report(state, progress->context);
}
