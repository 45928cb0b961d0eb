// SPDX-License-Identifier: LGPL-2.1-or-later
/* The recorder's threads: how they start, stop and fail. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "base/saved_error.h"

/* Threads that stop together. */
struct crew {
	int begin_fd;  /* readable once tracing is on */
	int stop_fd;   /* readable once they are to stop */
	int failed_fd; /* readable once one of them has failed */
	atomic_bool stopping, failed;
	struct saved_error failure; /* the first; read it after the threads have been joined */
	struct buffer thread_ids;   /* as words */
};

int crew_init(struct crew *crew);
void crew_begin(struct crew *crew);
void crew_stop(struct crew *crew);
void crew_free(struct crew *crew);

/* Returns after crew_begin() or crew_stop(). */
void crew_await_begin(const struct crew *crew);

/* Sleeps, unless the crew is stopped first. */
void crew_sleep(const struct crew *crew, int64_t ns);

struct worker {
	struct crew *crew;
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
int worker_start(struct worker *worker, const char *name);

/* Fails if the worker was started without its priority. */
int worker_check_priority(const struct worker *worker);

/*
 * Gives it its priority, and returns 0 or an errno value. Another thread may do so only while the
 * worker sleeps. One that runs may be in a spare moment of a busy CPU, holding a PREEMPT_RT
 * spinlock: it would then get no more such moments, and could not be moved.
 */
int worker_hurry(const struct worker *worker);

/*
 * For a worker that does not get to run: gives it the caller's scheduling. While real-time tasks
 * take every CPU, the kernel spares time for ordinary threads, but none for a lower priority.
 */
void worker_unhurry(const struct worker *worker);

/* Waits for a moment. A worker that has not ended by then gets worker_unhurry(). */
bool worker_try_join(struct worker *worker);

void worker_join(struct worker *worker);
