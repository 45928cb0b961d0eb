// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Taking a snapshot swaps an instance's live buffer with its snapshot buffer. The events that were
 * not drained yet go along, and so do the counters. A recording therefore drains both buffers, and
 * counts their sum.
 */
#pragma once

#include "capture/session.h"

/*
 * Takes the recording's own snapshot triggers away, or puts them back. They fire while tracing is
 * off too, so they must be away during snapshot_begin() and snapshot_end().
 */
MUST_CHECK int snapshot_suspend_triggers(struct session *session, bool suspended);

/* Starts as zeroes. The caller frees ->stats. */
struct snapshot_start {
	bool in_use;
	struct buffer stats;
};

/* Before the instance is added. With @clears, both buffers start empty. */
MUST_CHECK int snapshot_begin(struct session *session, const char *instance, bool clears,
			      struct snapshot_start *found);

/* Once tracing is off. Returns 1 if the snapshot buffer is to be drained as well. */
MUST_CHECK int snapshot_end(struct session *session, struct session_instance *instance);

/* Whether another program may have cleared or freed that buffer, and so hidden its swaps. */
bool snapshot_may_be_wiped(const struct session *session, const struct session_instance *instance);
