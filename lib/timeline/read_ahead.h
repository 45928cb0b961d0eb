// SPDX-License-Identifier: LGPL-2.1-or-later
/* A thread that decompresses ahead of a pass that is otherwise done on one. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "timeline/timeline.h"

/* About as many as one block holds. */
#define READ_AHEAD_EVENTS 1024

/* Set ->timeline in one that is all zeroes. */
struct read_ahead {
	struct timeline *timeline;
	uint64_t events;
	bool running;
	atomic_bool stopping;
	sem_t wanted;
	pthread_t thread;
};

void read_ahead_wake(struct read_ahead *ahead);
void read_ahead_stop(struct read_ahead *ahead);

#define AUTO_READ_AHEAD CLEANUP(read_ahead_stop) struct read_ahead

/* Call it for each event. A short trace never starts the thread. */
static inline void read_ahead_tick(struct read_ahead *ahead)
{
	if (unlikely(++ahead->events % READ_AHEAD_EVENTS == 0))
		read_ahead_wake(ahead);
}
