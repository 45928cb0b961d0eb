// SPDX-License-Identifier: LGPL-2.1-or-later
/* A thread that reads the pages which trace-cmd sends for each CPU, over a socket or a FIFO. */
#pragma once

#include "base/thread_pool.h"
#include "capture/companion.h"
#include "remote/channel.h"
#include "remote/fifos.h"

/* Set the members above the gap. The rest starts as zeroes. */
struct page_intake {
	struct companion *companion;
	struct channel *control; /* fails when the intake does */
	struct page_fds fds;
	uint32_t datagram_size; /* 0 unless they come over UDP */
	atomic_bool has_no_end; /* the files are not closed after the last page */

	struct worker worker;
	uint64_t refused; /* datagrams that were no page */
};

/* It does not look at ->fds until thread_pool_begin(). */
MUST_CHECK int page_intake_start(struct page_intake *intake, struct thread_pool *pool);

/* Takes what is on its way, unless the peer @has_failed, and closes the files. Safe unstarted. */
MUST_CHECK int page_intake_finish(struct page_intake *intake, bool has_failed);
