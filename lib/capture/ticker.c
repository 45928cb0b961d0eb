// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/ticker.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "base/monotonic.h"

/* Some minutes of samples. If they are not taken for longer than that, periodic rounds pause. */
#define BACKLOG_LIMIT (4 << 20)

/* Longer than a round takes, even one that waits for busy CPUs. */
#define STARVED_NS (1500 * NS_PER_MS)

static bool has_room(struct ticker *ticker)
{
	pthread_mutex_lock(&ticker->lock);
	bool has = ticker->samples.size < BACKLOG_LIMIT;

	pthread_mutex_unlock(&ticker->lock);
	return has;
}

/* A round that is taken must be kept, since the next one's evidence starts from it. */
static int take_round(struct ticker *ticker, enum sampler_round round)
{
	AUTO_BUFFER samples = {};

	if (round == ROUND_EVERY_CPU || has_room(ticker))
		TRY(sampler_round(ticker->sampler, round, &samples));
	pthread_mutex_lock(&ticker->lock);
	buffer_add(&ticker->samples, samples.data, samples.size);
	int result = buffer_check(&ticker->samples);

	pthread_mutex_unlock(&ticker->lock);
	ticker->last_round = monotonic_ns();
	eventfd_write(ticker->round_fd, 1);
	return result;
}

static int run_ticker(void *context)
{
	struct ticker *ticker = context;
	const struct crew *crew = ticker->worker.crew;

	crew_await_begin(crew);
	int result = crew->stopping ? 0 : take_round(ticker, ROUND_EVERY_CPU);

	sem_post(&ticker->first_round);
	TRY(result);
	for (;;) {
		crew_sleep(crew, ticker->interval_ns < 0 ? INT64_MAX : ticker->interval_ns);
		if (crew->stopping)
			return take_round(ticker, ROUND_EVERY_CPU);
		TRY(take_round(ticker, ROUND_PERIODIC));
	}
}

int ticker_start(struct ticker *ticker, struct crew *crew, int priority)
{
	pthread_mutexattr_t attributes;

	/* Or a thread that holds the lock on a busy CPU would hold the rounds up. */
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&ticker->lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	sem_init(&ticker->first_round, 0, 0);
	ticker->worker = (struct worker){ crew, run_ticker, ticker, .priority = priority };
	ticker->round_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (ticker->round_fd < 0)
		return fail_errno("cannot create an eventfd");
	return worker_start(&ticker->worker, "ticktrace/clock");
}

void ticker_await_first_round(struct ticker *ticker)
{
	for (;;) {
		struct timespec deadline = timespec_of(monotonic_ns() + STARVED_NS);

		if (!TEMP_FAILURE_RETRY(
			    sem_clockwait(&ticker->first_round, CLOCK_MONOTONIC, &deadline)))
			return;
		worker_unhurry(&ticker->worker);
	}
}

void ticker_check_progress(struct ticker *ticker)
{
	int64_t last = ticker->last_round;

	if (last && ticker->interval_ns >= 0 &&
	    monotonic_ns() - last > ticker->interval_ns + STARVED_NS)
		worker_unhurry(&ticker->worker);
}

void ticker_await_samples(struct ticker *ticker)
{
	struct pollfd waits[] = { { ticker->round_fd, POLLIN },
				  { ticker->worker.crew->stop_fd, POLLIN } };
	eventfd_t rounds;

	while (poll(waits, ARRAY_SIZE(waits), STARVED_NS / NS_PER_MS) <= 0)
		ticker_check_progress(ticker);
	eventfd_read(ticker->round_fd, &rounds);
}

void ticker_take(struct ticker *ticker, struct buffer *samples)
{
	struct buffer spare = *samples;

	spare.size = 0;
	pthread_mutex_lock(&ticker->lock);
	*samples = ticker->samples;
	ticker->samples = spare;
	pthread_mutex_unlock(&ticker->lock);
}

void ticker_free(struct ticker *ticker)
{
	if (!ticker->worker.crew)
		return;
	close_variable(&ticker->round_fd);
	buffer_free(&ticker->samples);
	pthread_mutex_destroy(&ticker->lock);
}
