// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A recorder blocks the signals that end it, so a reader that takes no output would keep it alive
 * and the kernel changed. Soon after such a signal, the guard breaks off whatever output blocks.
 */
#pragma once

#include "base/base.h"

/* @signals is readable once the program is to end. There is one guard at a time. */
MUST_CHECK int output_guard_start(int signals);

/* Moves the guard to the calling thread's CPUs. */
void output_guard_follow(void);

/* Lets the guard interrupt the calling thread. Call it before writing to either output. */
void output_guard_enrol(void);

/* Returns whether @fd was broken off, so that writes to it failed with EPIPE. Safe unstarted. */
bool output_guard_stop(int fd);
