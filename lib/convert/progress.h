// SPDX-License-Identifier: LGPL-2.1-or-later
/* How far the writing of a new trace has got. */
#pragma once

#include "base/base.h"

struct write_progress {
	uint64_t bytes;		/* of pages, before compression */
	size_t buffer, buffers; /* which per-CPU buffer this is, from 1, and of how many */
};

/* Called after each block, and with NULL when the file is finished or has failed. */
typedef void (*progress_handler)(const struct write_progress *progress);
