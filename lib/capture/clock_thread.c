// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/clock_thread.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "base/monotonic.h"
#include "base/threads.h"

/* Some minutes of samples. If they are not taken for longer than that, periodic rounds pause. */
#define BACKLOG_LIMIT (4 << 20)

/* Longer than a round takes, even one that waits for busy CPUs. */
#define STARVED_NS (1500 * NS_PER_MS)

static bool has_room(struct clock_thread *thread)
{
	pthread_mutex_lock(&thread->lock);
	bool has = thread->samples.size < BACKLOG_LIMIT;

	pthread_mutex_unlock(&thread->lock);
	return has;
}

/* A round that is taken must be kept, since the next one's evidence starts from it. */
static int take_round(struct clock_thread *thread, enum sampler_round round)
{
	AUTO_BUFFER samples = {};

	if (round == ROUND_EVERY_CPU || has_room(thread))
		TRY(sampler_round(thread->sampler, round, &samples));
	pthread_mutex_lock(&thread->lock);
	buffer_add(&thread->samples, samples.data, samples.size);
	int result = buffer_check(&thread->samples);

	pthread_mutex_unlock(&thread->lock);
	thread->last_round = monotonic_ns();
	eventfd_write(thread->round_fd, 1);
	return result;
}

/* Sleeps until the next round is due, and returns whether that is because one was requested. */
static bool sleep_until_due(const struct clock_thread *thread)
{
	struct timespec time =
		timespec_of(thread->interval_ns < 0 ? INT64_MAX : thread->interval_ns);
	struct pollfd waits[] = { { .fd = thread->request_fd, .events = POLLIN },
				  { .fd = thread->worker.pool->stop_fd, .events = POLLIN } };
	eventfd_t requests;

	ppoll(waits, ARRAY_SIZE(waits), &time, NULL);
	return waits[0].revents && eventfd_read(thread->request_fd, &requests) == 0;
}

static int run_rounds(void *context)
{
	struct clock_thread *thread = context;
	const struct thread_pool *pool = thread->worker.pool;

	thread_pool_await_begin(pool);
	int result = pool->stopping ? 0 : take_round(thread, ROUND_EVERY_CPU);

	sem_post(&thread->awaited_round);
	TRY(result);
	for (;;) {
		bool was_requested = sleep_until_due(thread);

		if (pool->stopping)
			return take_round(thread, ROUND_EVERY_CPU);
		TRY(take_round(thread, ROUND_PERIODIC));
		if (was_requested)
			sem_post(&thread->awaited_round);
	}
}

int clock_thread_start(struct clock_thread *thread, struct thread_pool *pool, int priority)
{
	pthread_mutexattr_t attributes;

	/* Or a thread that holds the lock on a busy CPU would hold the rounds up. */
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&thread->lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	sem_init(&thread->awaited_round, 0, 0);
	thread->worker = (struct worker){
		.pool = pool, .run = run_rounds, .context = thread, .priority = priority
	};
	thread->round_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	thread->request_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (thread->round_fd < 0 || thread->request_fd < 0)
		return fail_errno("cannot create an eventfd");
	return worker_start(&thread->worker, "ticktrace/clock");
}

/* A thread that takes too long to end the round may be starving. */
static bool round_ends_in_time(struct clock_thread *thread)
{
	if (semaphore_wait_for(&thread->awaited_round, STARVED_NS))
		return true;
	worker_reset_priority(&thread->worker);
	return false;
}

void clock_thread_await_first_round(struct clock_thread *thread)
{
	while (!round_ends_in_time(thread))
		continue;
}

void clock_thread_request_round(struct clock_thread *thread)
{
	eventfd_write(thread->request_fd, 1);
	while (!thread->worker.pool->failed && !round_ends_in_time(thread))
		continue;
}

void clock_thread_check_progress(struct clock_thread *thread)
{
	int64_t last = thread->last_round;

	if (last && thread->interval_ns >= 0 &&
	    monotonic_ns() - last > thread->interval_ns + STARVED_NS)
		worker_reset_priority(&thread->worker);
}

void clock_thread_await_samples(struct clock_thread *thread)
{
	struct pollfd waits[] = { { .fd = thread->round_fd, .events = POLLIN },
				  { .fd = thread->worker.pool->stop_fd, .events = POLLIN } };
	eventfd_t rounds;

	while (poll(waits, ARRAY_SIZE(waits), STARVED_NS / NS_PER_MS) <= 0)
		clock_thread_check_progress(thread);
	eventfd_read(thread->round_fd, &rounds);
}

void clock_thread_take(struct clock_thread *thread, struct buffer *samples)
{
	struct buffer emptied = *samples;

	emptied.size = 0;
	pthread_mutex_lock(&thread->lock);
	*samples = thread->samples;
	thread->samples = emptied;
	pthread_mutex_unlock(&thread->lock);
}

void clock_thread_free(struct clock_thread *thread)
{
	if (!thread->worker.pool)
		return;
	close_variable(&thread->round_fd);
	close_variable(&thread->request_fd);
	buffer_free(&thread->samples);
	pthread_mutex_destroy(&thread->lock);
}
