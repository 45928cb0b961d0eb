// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A snapshot swaps an instance's buffer with a spare one, and takes along its counters and the
 * events that were not drained yet. So both buffers are the recording's, and it counts their sum.
 */
#pragma once

#include "capture/session.h"

/* Keeps the recording's own triggers, which fire while tracing is off too, from swapping. */
int snapshot_suspend_triggers(struct session *session, bool held);

/* Under snapshot_suspend_triggers(), before the instance is added. With @clears, both buffers start
 * empty. */
int snapshot_begin(struct session *session, const char *instance, bool clears);

/* Under snapshot_suspend_triggers(), once tracing is off. Returns 1 if the spare is to be drained
 * as well. */
int snapshot_end(struct session *session, const struct session_instance *instance);

/* Whether another program may have cleared or freed the spare, and with it all sign of swaps. */
bool snapshot_may_be_wiped(const struct session *session, const struct session_instance *instance);
