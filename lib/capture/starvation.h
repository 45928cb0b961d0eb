// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * To resize a buffer or to let an RCU grace period pass, the kernel needs a thread of its own to
 * run on every CPU, and not even SIGKILL ends the wait for it. On a CPU that a real-time loop has
 * taken, it may never run. So while we change the kernel, a thread watches whether we are stuck. If
 * so, it gives the starving kernel threads the highest priority, for a moment at a time.
 */
#pragma once

#include <sys/types.h>

#include "base/parse.h"

struct starvation_watch;

struct starvation_watch *starvation_watch_open(void);

/* While tracing runs it is paused, and neither wakes up nor disturbs any CPU. Accepts NULL. */
void starvation_watch_pause(struct starvation_watch *watch, bool paused);

/* Those on which it has found a thread starving. */
struct cpu_set starvation_busy_cpus(const struct starvation_watch *watch);

pid_t starvation_watch_thread(const struct starvation_watch *watch);

/* Accepts a pointer to NULL. */
void starvation_watch_close(struct starvation_watch **pointer);

#define AUTO_STARVATION_WATCH CLEANUP(starvation_watch_close) struct starvation_watch
