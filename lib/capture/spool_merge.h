// SPDX-License-Identifier: LGPL-2.1-or-later
/* Puts in order the pages that came, by turns, from the two buffers that snapshots swap. */
#pragma once

#include "capture/session.h"

int spool_merge(const struct session *session, const struct session_instance *instance, int cpu);
