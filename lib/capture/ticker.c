// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/ticker.h"

#include <poll.h>
#include <sys/eventfd.h>

/* Some minutes of samples. If they are not taken for longer than that, periodic rounds pause. */
#define BACKLOG_LIMIT (4 << 20)

static int take_round(struct ticker *ticker, enum sampler_round round)
{
	AUTO_BUFFER samples = {};

	TRY(sampler_round(ticker->sampler, round, &samples));
	pthread_mutex_lock(&ticker->lock);
	if (round == ROUND_EVERY_CPU || ticker->samples.size < BACKLOG_LIMIT)
		buffer_add(&ticker->samples, samples.data, samples.size);
	int result = buffer_check(&ticker->samples);

	pthread_mutex_unlock(&ticker->lock);
	eventfd_write(ticker->round_fd, 1);
	return result;
}

static int run_ticker(void *context)
{
	struct ticker *ticker = context;
	const struct crew *crew = ticker->worker.crew;

	sampler_settle(ticker->sampler);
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

int ticker_start(struct ticker *ticker, struct crew *crew)
{
	pthread_mutexattr_t attributes;

	/* Or a thread that holds the lock on a busy CPU would hold the rounds up. */
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&ticker->lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	sem_init(&ticker->first_round, 0, 0);
	ticker->worker = (struct worker){ crew, run_ticker, ticker };
	ticker->round_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (ticker->round_fd < 0)
		return fail_errno("cannot create an eventfd");
	return worker_start(&ticker->worker, "ticktrace/clock");
}

void ticker_await_first_round(struct ticker *ticker)
{
	TEMP_FAILURE_RETRY(sem_wait(&ticker->first_round));
}

void ticker_await_samples(const struct ticker *ticker)
{
	struct pollfd waits[] = { { ticker->round_fd, POLLIN },
				  { ticker->worker.crew->stop_fd, POLLIN } };
	eventfd_t rounds;

	poll(waits, ARRAY_SIZE(waits), -1);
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
