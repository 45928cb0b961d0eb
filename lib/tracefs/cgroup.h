// SPDX-License-Identifier: LGPL-2.1-or-later
/* The tasks of a service or a container. */
#pragma once

#include "base/threads.h"

/*
 * Adds the threads in the cgroup and in those below it, but for our own. @path is a directory, or
 * a path as /proc/PID/cgroup and systemctl show it. Fails if there are none.
 */
MUST_CHECK int cgroup_list_tasks(const char *path, struct thread_ids *into);
