// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * For waits that are mostly over within a hundred microseconds. Sleeping costs as much, above all
 * in a virtual machine, and the kernel tends to wake the sleeper on the CPU that is already busy.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Yields the CPU once. False when it is time to sleep instead. @deadline starts as 0. */
bool wait_briefly(int64_t *deadline);

void lock_after_brief_wait(pthread_mutex_t *mutex);
