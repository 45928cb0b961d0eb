// SPDX-License-Identifier: LGPL-2.1-or-later
/* The recorder's threads: how they start, stop and fail. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "capture/saved_error.h"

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
	pthread_t thread;
	pid_t id;
	bool running;
	sem_t ready;
};

/* Starts ->run with every signal blocked. */
int worker_start(struct worker *worker, const char *name);

/* Gives it a priority in SCHED_FIFO, unless that is 0, or lower than it has. */
int worker_hurry(const struct worker *worker, int priority);

/*
 * For a worker that does not get to run: gives it the caller's scheduling. While real-time tasks
 * take every CPU, the kernel spares time for ordinary threads, but none for a lower priority.
 */
void worker_unhurry(const struct worker *worker);

/* Waits for a moment. A worker that has not ended by then gets worker_unhurry(). */
bool worker_try_join(struct worker *worker);

void worker_join(struct worker *worker);
