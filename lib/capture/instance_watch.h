// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Notices what is done to a recording's instances behind its back. Clearing a buffer resets its
 * counters, and nothing counts while tracing is off, so the kernel keeps no record of either.
 */
#pragma once

#include "capture/session.h"

struct instance_watch;

/* Once tracing is on. @command is the pid of the plan's, or 0. */
struct instance_watch *instance_watch_open(const struct session *session, const struct plan *plan,
					   pid_t command);

enum watch_stage {
	WATCH_TRACING,
	WATCH_STOPPED,	/* we switch tracing off */
	WATCH_DRAINING, /* we swap the snapshot buffers too */
};

/* Notes what has happened since the last call, and goes on to the stage @next. Accepts NULL. */
void instance_watch_check(struct instance_watch *watch, enum watch_stage next);

/* Accepts NULL. */
void instance_watch_close(struct instance_watch *watch);
