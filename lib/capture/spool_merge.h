// SPDX-License-Identifier: LGPL-2.1-or-later
/* Puts in order the pages that came, by turns, from the two buffers that snapshots swap. */
#pragma once

#include "capture/session.h"

int spool_merge(const struct session *session, const struct session_instance *instance, int cpu);

/* For a checkpoint: only the session's cut gets the merged pages, and the spool keeps its own. */
int spool_merge_cut(const struct session *session, const struct session_instance *instance,
		    int cpu);
