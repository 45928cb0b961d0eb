// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The thread that samples the clocks. The longest gap between its rounds sets the error bound, so
 * it does nothing else, and touches no disk: another thread takes the samples from it.
 */
#pragma once

#include "base/thread_pool.h"
#include "clock/sampler.h"

struct ticker {
	struct sampler *sampler;
	int64_t interval_ns; /* negative for no rounds but the first and the last */
	struct worker worker;
	int round_fd; /* readable after each round */
	_Atomic int64_t last_round;
	sem_t first_round;
	pthread_mutex_t lock;
	struct buffer samples;
};

/* Fill in the first two members. It samples every CPU at crew_begin(), and again at crew_stop(). */
int ticker_start(struct ticker *ticker, struct crew *crew, int priority);

/* After crew_begin(). Only one thread may call it, once. */
void ticker_await_first_round(struct ticker *ticker);

/* Returns when there are samples to take, or the crew is to stop. */
void ticker_await_samples(struct ticker *ticker);

/* For a thread that does not wait for the samples: see worker_unhurry(). */
void ticker_check_progress(struct ticker *ticker);

/* Replaces @samples with those that have not been taken yet. */
void ticker_take(struct ticker *ticker, struct buffer *samples);

/* After its worker has been joined. Safe on a zeroed structure. */
void ticker_free(struct ticker *ticker);
