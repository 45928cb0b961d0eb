// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Worker threads that begin and stop together, and may have a real-time priority. Each runs one
 * function. The pool keeps the first failure of any of them.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "base/saved_error.h"

struct thread_pool {
	int begin_fd;  /* readable once they are to begin */
	int stop_fd;   /* readable once they are to stop */
	int failed_fd; /* readable once one of them has failed */
	atomic_bool stopping, failed;
	struct saved_error failure; /* the first; read it after the threads have been joined */
	struct buffer thread_ids;   /* as words */
};

MUST_CHECK int thread_pool_init(struct thread_pool *pool);
void thread_pool_begin(struct thread_pool *pool);
void thread_pool_stop(struct thread_pool *pool);
void thread_pool_free(struct thread_pool *pool);

/* Makes the calling thread's last failure the pool's, as when a worker's ->run fails. */
void thread_pool_fail(struct thread_pool *pool);

/* Returns after thread_pool_begin() or thread_pool_stop(). */
void thread_pool_await_begin(const struct thread_pool *pool);

/* Sleeps, unless the pool is stopped first. */
void thread_pool_sleep(const struct thread_pool *pool, int64_t ns);

struct worker {
	struct thread_pool *pool;
	int (*run)(void *context);
	void *context;
	int priority; /* in SCHED_FIFO; it keeps an inherited one that is higher */
	int refusal;  /* of that priority, as an errno value */
	pthread_t thread;
	pid_t id;
	bool running;
	sem_t ready;
};

/* Starts ->run with every signal blocked. */
MUST_CHECK int worker_start(struct worker *worker, const char *name);

/* Fails if the worker was started without its priority. */
MUST_CHECK int worker_check_priority(const struct worker *worker);

/*
 * Gives it its priority, and returns 0 or an errno value. Another thread may do so only while the
 * worker sleeps. One that runs may be in a spare moment of a busy CPU, holding a PREEMPT_RT
 * spinlock: it would then get no more such moments, and could not be moved.
 */
MUST_CHECK int worker_raise_priority(const struct worker *worker);

/*
 * For a worker that does not get to run: gives it the caller's scheduling. While real-time tasks
 * take every CPU, the kernel spares time for ordinary threads, but none for a lower priority.
 */
void worker_reset_priority(const struct worker *worker);

/* Waits for a moment. A worker that has not ended by then gets worker_reset_priority(). */
bool worker_try_join(struct worker *worker);

void worker_join(struct worker *worker);
