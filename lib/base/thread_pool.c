// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/thread_pool.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "base/monotonic.h"
#include "base/threads.h"

#define PATIENCE_NS (500 * NS_PER_MS)

int crew_init(struct crew *crew)
{
	crew->begin_fd = eventfd(0, EFD_CLOEXEC);
	crew->stop_fd = eventfd(0, EFD_CLOEXEC);
	crew->failed_fd = eventfd(0, EFD_CLOEXEC);
	if (crew->begin_fd < 0 || crew->stop_fd < 0 || crew->failed_fd < 0)
		return fail_errno("cannot create an eventfd");
	return 0;
}

void crew_begin(struct crew *crew)
{
	eventfd_write(crew->begin_fd, 1);
}

void crew_await_begin(const struct crew *crew)
{
	struct pollfd waits[] = { { crew->begin_fd, POLLIN }, { crew->stop_fd, POLLIN } };

	TEMP_FAILURE_RETRY(poll(waits, ARRAY_SIZE(waits), -1));
}

void crew_stop(struct crew *crew)
{
	crew->stopping = true;
	eventfd_write(crew->stop_fd, 1);
}

void crew_free(struct crew *crew)
{
	close_variable(&crew->begin_fd);
	close_variable(&crew->stop_fd);
	close_variable(&crew->failed_fd);
	buffer_free(&crew->thread_ids);
}

void crew_sleep(const struct crew *crew, int64_t ns)
{
	struct timespec time = timespec_of(ns);

	if (ns > 0)
		ppoll(&(struct pollfd){ crew->stop_fd, POLLIN }, 1, &time, NULL);
}

static void *run_worker(void *argument)
{
	struct worker *worker = argument;
	struct crew *crew = worker->crew;

	worker->id = gettid();
	buffer_printf(&crew->thread_ids, "%d ", worker->id);
	worker->refusal = worker_hurry(worker);
	sem_post(&worker->ready);
	if (worker->run(worker->context) < 0 && !atomic_exchange(&crew->failed, true)) {
		crew->failure = error_save();
		eventfd_write(crew->failed_fd, 1);
	}
	return NULL;
}

static bool becomes_ready(struct worker *worker)
{
	struct timespec deadline = timespec_of(monotonic_ns() + PATIENCE_NS);

	return !TEMP_FAILURE_RETRY(sem_clockwait(&worker->ready, CLOCK_MONOTONIC, &deadline));
}

int worker_start(struct worker *worker, const char *name)
{
	sem_init(&worker->ready, 0, 0);
	TRY(thread_start(&worker->thread, name, run_worker, worker));
	worker->running = true;
	while (!becomes_ready(worker))
		worker_unhurry(worker);
	return 0;
}

int worker_check_priority(const struct worker *worker)
{
	errno = worker->refusal;
	return errno ? fail_errno("cannot run at real-time priority %d", worker->priority) : 0;
}

/* Not pthread_setschedparam(): a worker that starved in it would hold worker_unhurry()'s lock. */
int worker_hurry(const struct worker *worker)
{
	struct sched_param inherited = {}, wanted = { worker->priority };

	sched_getparam(0, &inherited);
	if (worker->priority <= inherited.sched_priority)
		return 0;
	return sched_setscheduler(worker->id, SCHED_FIFO, &wanted) ? errno : 0;
}

void worker_unhurry(const struct worker *worker)
{
	struct sched_param own;

	if (sched_getparam(0, &own) == 0)
		pthread_setschedparam(worker->thread, sched_getscheduler(0), &own);
}

bool worker_try_join(struct worker *worker)
{
	struct timespec deadline = timespec_of(monotonic_ns() + PATIENCE_NS);

	worker->running =
		worker->running &&
		pthread_clockjoin_np(worker->thread, NULL, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT;
	if (worker->running)
		worker_unhurry(worker);
	return !worker->running;
}

void worker_join(struct worker *worker)
{
	while (!worker_try_join(worker))
		continue;
}
