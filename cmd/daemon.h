// SPDX-License-Identifier: LGPL-2.1-or-later
/* record --daemonize. */
#pragma once

#include <stdio.h>

#include "base/base.h"

/* Returns in a child, with a file for daemon_ready(). The parent exits when that is called. */
MUST_CHECK int daemon_begin(void);

/* Writes the pid file, lets go of the caller's terminal and pipes, and lets the parent exit. */
void daemon_ready(int ready_fd, FILE *announce_to);

/* Removes the pid file if it is ours, or that of a process which is gone. */
void daemon_remove_pid_file(void);
