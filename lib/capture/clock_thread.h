// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The thread that samples the clocks. The longest gap between its rounds sets the error bound, so
 * it does nothing else, and touches no disk: another thread takes the samples from it.
 */
#pragma once

#include "base/thread_pool.h"
#include "clock/sampler.h"

struct clock_thread {
	struct sampler *sampler;
	int64_t interval_ns; /* negative for no rounds but the first and the last */
	struct worker worker;
	int round_fd;	/* readable after each round */
	int request_fd; /* readable when a round is wanted at once */
	_Atomic int64_t last_round;
	sem_t awaited_round; /* the first, or a requested one, has ended */
	pthread_mutex_t lock;
	struct buffer samples;
};

/*
 * Fill in ->sampler and ->interval_ns first. It samples every CPU at thread_pool_begin(), and again
 * at thread_pool_stop().
 */
MUST_CHECK int clock_thread_start(struct clock_thread *thread, struct thread_pool *pool,
				  int priority);

/* After thread_pool_begin(). Only one thread may call it, once. */
void clock_thread_await_first_round(struct clock_thread *thread);

/* Has a round taken that starts after this call, and waits for it unless the pool has failed. */
void clock_thread_request_round(struct clock_thread *thread);

/* Returns when there are samples to take, or the pool is to stop. */
void clock_thread_await_samples(struct clock_thread *thread);

/* For a thread that does not wait for the samples: see worker_reset_priority(). */
void clock_thread_check_progress(struct clock_thread *thread);

/* Replaces @samples with those that have not been taken yet. */
void clock_thread_take(struct clock_thread *thread, struct buffer *samples);

/* After its worker has been joined. Safe on a zeroed structure. */
void clock_thread_free(struct clock_thread *thread);
