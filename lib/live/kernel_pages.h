// SPDX-License-Identifier: LGPL-2.1-or-later
/* One CPU's trace_pipe_raw, as a page source. It never waits for a page. */
#pragma once

#include "base/saved_error.h"
#include "ring/page_source.h"

/*
 * @fd is non-blocking, and stays the caller's. A failure goes to @failure, and no source that
 * shares that gives any more pages.
 */
struct page_source *kernel_pages_open(int fd, uint32_t page_size, struct saved_error *failure);
