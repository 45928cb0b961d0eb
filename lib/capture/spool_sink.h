// SPDX-License-Identifier: LGPL-2.1-or-later
/* The page sink that appends to a CPU's file in the spool. */
#pragma once

#include "capture/page_sink.h"
#include "capture/spool.h"

struct spool_sink_options {
	size_t instance; /* its index in the session */
	int cpu;
	uint32_t page_size;
	uint64_t max_size; /* keep only the newest pages, between half of this and all; 0 for all */
};

/* It carries on after the pages that the spool has. @spool must outlast it. */
MUST_CHECK int spool_sink_open(struct page_sink *sink, const struct spool *spool,
			       struct spool_sink_options options);
