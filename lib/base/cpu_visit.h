// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Runs the calling thread on one CPU for a moment. A real-time task may never yield that CPU, and
 * a thread that waits there cannot help itself, so a second one sleeps on a timer and fetches it.
 */
#pragma once

#include "base/parse.h"

struct cpu_visit;

/* One thread at a time may use one. */
struct cpu_visit *cpu_visit_open(void);
void cpu_visit_close(struct cpu_visit *visit);

/* Starts a round of visits. However many CPUs are busy, it waits about a second in all. */
void cpu_visit_new_round(struct cpu_visit *visit);

/*
 * Moves to @cpu: -ETIMEDOUT if that did not run us in time, -EINVAL if it is offline or outside
 * our cpuset. A visit that outlasts its time goes on elsewhere, so check sched_getcpu() after work
 * that has to be done there. After success, call cpu_visit_end().
 */
MUST_CHECK int cpu_visit_begin(struct cpu_visit *visit, unsigned cpu);

/* Puts the thread's affinity back. False if the visit had been cut short. */
bool cpu_visit_end(struct cpu_visit *visit);

/*
 * Call it before leaving a quiet CPU. Pages that were first touched there wait in that CPU's LRU
 * batch, and the kernel would interrupt it later to collect them, as khugepaged does every 10 s.
 */
void cpu_drain_lru(void);
