// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/brief_wait.h"

#include <sched.h>

#include "base/monotonic.h"

#define BRIEF_NS NS_PER_MS
#define SLEEPS_AFTER_OVERRUN 64

/*
 * On a busy machine a yield gives a whole time slice away. So after a wait that was not brief, the
 * thread's next ones sleep at once.
 */
static __thread unsigned sleeps_due;

bool wait_briefly(int64_t *deadline)
{
	if (sleeps_due) {
		sleeps_due--;
		return false;
	}
	*deadline = *deadline ?: monotonic_ns() + BRIEF_NS;
	sched_yield();
	if (monotonic_ns() < *deadline)
		return true;
	sleeps_due = SLEEPS_AFTER_OVERRUN;
	return false;
}

void lock_after_brief_wait(pthread_mutex_t *mutex)
{
	for (int64_t deadline = 0; pthread_mutex_trylock(mutex);) {
		if (!wait_briefly(&deadline)) {
			pthread_mutex_lock(mutex);
			return;
		}
	}
}
