// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/cpu_visit.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/timerfd.h>

#include "base/monotonic.h"
#include "base/threads.h"

/* Each visit may take a quarter of what is left of this. */
#define ROUND_PATIENCE_NS NS_PER_SEC
#define LEAST_PATIENCE_NS (2 * NS_PER_MS)

/* There is no lock: a visitor that was preempted with it would hold its own rescue up. */
struct cpu_visit {
	int timer, closing;
	pthread_t watchdog;
	int64_t patience_ns;
	_Atomic int64_t deadline; /* 0 between visits */
	atomic_bool fetching;
	/* These do not change while there is a deadline. */
	pid_t visitor;
	unsigned cpu;
	struct cpu_set allowed;
};

/* A task that waits for its turn is moved only off a CPU that it may no longer use. */
static void fetch_visitor(const struct cpu_visit *visit)
{
	struct cpu_set elsewhere = visit->allowed;

	CPU_CLR_S(visit->cpu, sizeof(elsewhere), elsewhere.bits);
	sched_setaffinity(visit->visitor, sizeof(elsewhere), elsewhere.bits);
}

static void *run_watchdog(void *context)
{
	struct cpu_visit *visit = context;
	struct pollfd waits[] = { { visit->closing, POLLIN }, { visit->timer, POLLIN } };
	uint64_t expiries;

	while (poll(waits, ARRAY_SIZE(waits), -1) < 0 || !waits[0].revents) {
		if (read(visit->timer, &expiries, sizeof(expiries)) < 0)
			continue;
		visit->fetching = true;
		int64_t deadline = visit->deadline;

		if (deadline && monotonic_ns() >= deadline)
			fetch_visitor(visit);
		visit->fetching = false;
	}
	return NULL;
}

/* It repeats, in case it first expires before the visitor has left. */
static void set_timer(const struct cpu_visit *visit, int64_t ns)
{
	struct timespec time = timespec_of(ns);

	timerfd_settime(visit->timer, 0,
			&(struct itimerspec){ .it_interval = time, .it_value = time }, NULL);
}

struct cpu_visit *cpu_visit_open(void)
{
	AUTO_FREE struct cpu_visit *visit = allocate(1, sizeof(*visit));

	if (!visit)
		return NULL;
	cpu_visit_new_round(visit);
	visit->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	visit->closing = eventfd(0, EFD_CLOEXEC);
	if (visit->timer < 0 || visit->closing < 0)
		error_set_errno("cannot create a timer");
	else if (thread_start(&visit->watchdog, "ticktrace/visit", run_watchdog, visit) == 0)
		return take(visit);
	close_variable(&visit->timer);
	close_variable(&visit->closing);
	return NULL;
}

void cpu_visit_close(struct cpu_visit *visit)
{
	if (!visit)
		return;
	eventfd_write(visit->closing, 1);
	pthread_join(visit->watchdog, NULL);
	close(visit->timer);
	close(visit->closing);
	free(visit);
}

void cpu_visit_new_round(struct cpu_visit *visit)
{
	visit->patience_ns = ROUND_PATIENCE_NS;
}

static int64_t patience_of(const struct cpu_visit *visit)
{
	return MAX(visit->patience_ns / 4, LEAST_PATIENCE_NS);
}

int cpu_visit_begin(struct cpu_visit *visit, unsigned cpu)
{
	struct cpu_set only = {};

	cpu_set_add(&only, cpu);
	visit->visitor = gettid();
	visit->cpu = cpu;
	if (sched_getaffinity(0, sizeof(visit->allowed), visit->allowed.bits))
		return fail(EINVAL, "cannot read this thread's CPU affinity");
	visit->deadline = monotonic_ns() + patience_of(visit);
	set_timer(visit, patience_of(visit));
	bool moved = sched_setaffinity(0, sizeof(only), only.bits) == 0;

	if (moved && sched_getcpu() == (int)cpu)
		return 0;
	cpu_visit_end(visit);
	return moved ? fail(ETIMEDOUT, "CPU %u is too busy to run ticktrace", cpu)
		     : fail(EINVAL, "CPU %u is absent, offline or outside our cpuset", cpu);
}

bool cpu_visit_end(struct cpu_visit *visit)
{
	bool stayed = sched_getcpu() == (int)visit->cpu;

	/* First while the watchdog still covers us, and then to overrule what it may have set. */
	sched_setaffinity(0, sizeof(visit->allowed), visit->allowed.bits);
	int64_t deadline = atomic_exchange(&visit->deadline, 0);

	set_timer(visit, 0);
	if (monotonic_ns() < deadline)
		return stayed;
	while (visit->fetching)
		usleep(100);
	sched_setaffinity(0, sizeof(visit->allowed), visit->allowed.bits);
	visit->patience_ns -= visit->patience_ns / 4;
	return stayed;
}

/* MADV_COLD drains the batch before it looks at its range, in which there is no page to age. */
void cpu_drain_lru(void)
{
	void *empty = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (empty == MAP_FAILED)
		return;
	madvise(empty, 1, MADV_COLD);
	munmap(empty, 1);
}
