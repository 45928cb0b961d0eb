// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Snapshots swap an instance's two buffers, so their pages reach the spool mixed. This rewrites a
 * CPU's pages with the events in the order of their times.
 */
#pragma once

#include "capture/session.h"

MUST_CHECK int spool_merge(const struct session *session, const struct session_instance *instance,
			   int cpu);

/* For a checkpoint: only the session's cut gets the merged pages, and the spool keeps its own. */
MUST_CHECK int spool_merge_cut(const struct session *session,
			       const struct session_instance *instance, int cpu);
