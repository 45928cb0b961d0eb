// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The two processes between the recorder and its command (command.h). The supervisor, tt-keeper, is
 * the command's parent, and the reaper, tt-reaper, is the supervisor's. If the recorder dies, the
 * supervisor ends the command and all its descendants. If the supervisor is killed, the reaper
 * does. They run after a fork, so they allocate nothing.
 */
#pragma once

#include "base/base.h"

/* Descendants get SIGKILL this long after SIGTERM, and are given up on a little later. */
#define SUPERVISOR_GRACE_NS (3 * NS_PER_SEC)
#define SUPERVISOR_PATIENCE_NS (SUPERVISOR_GRACE_NS + 500 * NS_PER_MS)

/* In place of a wait status. */
#define SUPERVISOR_WAS_KILLED (-2)

struct supervisor_greeting {
	pid_t supervisor;
	pid_t command; /* or a negative errno value */
};

/*
 * The command's parent. Sends a greeting to @channel, and later the command's wait status as an
 * int. Leaves when a byte arrives there, and ends all its descendants first if it is closed
 * instead.
 */
__attribute__((noreturn)) void supervisor_run(int channel, pid_t command, int maps_fd,
					      bool maps_of_children);

/* Waits for the supervisor. If that is killed, sends SUPERVISOR_WAS_KILLED and ends the orphans. */
__attribute__((noreturn)) void reaper_run(int channel, pid_t supervisor);
