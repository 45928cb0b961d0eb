// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/threads.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/monotonic.h"

/* musl's default, 128 KiB, is too little for the deepest print format or filter. */
#define STACK_SIZE (4U << 20)

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *context), void *context)
{
	pthread_attr_t attributes;
	sigset_t every_signal, own;

	sigfillset(&every_signal);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_sigmask(SIG_SETMASK, &every_signal, &own);
	int problem = pthread_create(thread, &attributes, run, context);

	pthread_sigmask(SIG_SETMASK, &own, NULL);
	pthread_attr_destroy(&attributes);
	errno = problem;
	if (problem)
		return fail_errno("cannot start a thread");
	pthread_setname_np(*thread, name);
	return 0;
}

/* musl waits only by the wall clock, so there a step back puts the deadline off. */
#ifdef __GLIBC__
#define WAITING_CLOCK CLOCK_MONOTONIC
#else
#define WAITING_CLOCK CLOCK_REALTIME
#define sem_clockwait(semaphore, clock, deadline) sem_timedwait(semaphore, deadline)
#define pthread_clockjoin_np(thread, result, clock, deadline)                                      \
	pthread_timedjoin_np(thread, result, deadline)
#endif

static struct timespec deadline_in(int64_t ns)
{
	return timespec_of(clock_ns(WAITING_CLOCK) + ns);
}

bool semaphore_wait_for(sem_t *semaphore, int64_t ns)
{
	struct timespec deadline = deadline_in(ns);

	return !TEMP_FAILURE_RETRY(sem_clockwait(semaphore, WAITING_CLOCK, &deadline));
}

bool thread_join_within(pthread_t thread, int64_t ns)
{
	struct timespec deadline = deadline_in(ns);

	return pthread_clockjoin_np(thread, NULL, WAITING_CLOCK, &deadline) != ETIMEDOUT;
}

int thread_signal(pid_t process, pid_t thread, int signal)
{
	return (int)syscall(SYS_tgkill, process, thread, signal);
}

/* System calls, since musl's functions of these names always fail. */
struct schedule schedule_of(pid_t thread)
{
	struct sched_param parameters = {};
	int policy = (int)syscall(SYS_sched_getscheduler, thread);

	if (policy < 0 || syscall(SYS_sched_getparam, thread, &parameters))
		return (struct schedule){ .policy = -1 };
	return (struct schedule){ .policy = policy, .priority = parameters.sched_priority };
}

int schedule_set(pid_t thread, struct schedule schedule)
{
	struct sched_param parameters = { .sched_priority = schedule.priority };

	return (int)syscall(SYS_sched_setscheduler, (long)thread, (long)schedule.policy,
			    &parameters);
}

int threads_list(pid_t task, struct thread_ids *into)
{
	char path[32];
	int result = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", task);
	DIR *listing = opendir(path);

	if (!listing)
		return fail_errno("cannot open %s", path);
	for (const struct dirent *entry; result == 0 && (entry = readdir(listing));) {
		if (entry->d_name[0] != '.')
			result = array_append(&into->all, (pid_t)strtol(entry->d_name, NULL, 10));
	}
	closedir(listing);
	return result;
}
