// SPDX-License-Identifier: LGPL-2.1-or-later
#include "output_guard.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/parse.h"
#include "base/threads.h"

#define GRACE_MS 3000
#define ROUND_MS 20
/* It is ignored by default, and a recorder does not take it for the end. */
#define INTERRUPTION SIGURG

static struct {
	bool runs;
	pthread_t thread;
	int signals, done;
	unsigned broken; /* a bit for each file */
} guard;

static void do_nothing(int signal)
{
}

void output_guard_enrol(void)
{
	sigset_t interruption;

	sigemptyset(&interruption);
	sigaddset(&interruption, INTERRUPTION);
	pthread_sigmask(SIG_UNBLOCK, &interruption, NULL);
}

/* A write that is interrupted starts again, and finds a pipe with no reader in the file's place. */
static void break_off(int fd)
{
	struct thread_ids threads = {};
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return;
	close(ends[0]);
	dup2(ends[1], fd);
	close(ends[1]);
	guard.broken |= 1U << fd;
	sigaction(INTERRUPTION,
		  &(struct sigaction){ .sa_handler = do_nothing, .sa_flags = SA_RESTART }, NULL);
	IGNORE_FAILURE(threads_list(getpid(), &threads));
	array_for_each(thread, &threads.all)
		thread_signal(getpid(), *thread, INTERRUPTION);
	array_free(&threads.all);
}

static bool is_ready(int fd, short event, int timeout_ms)
{
	return TEMP_FAILURE_RETRY(
		poll(&(struct pollfd){ .fd = fd, .events = event }, 1, timeout_ms));
}

static void *run_guard(void *unused)
{
	struct pollfd waits[] = { { .fd = guard.signals, .events = POLLIN },
				  { .fd = guard.done, .events = POLLIN } };

	TEMP_FAILURE_RETRY(poll(waits, ARRAY_SIZE(waits), -1));
	for (int wait_ms = GRACE_MS; !is_ready(guard.done, POLLIN, wait_ms); wait_ms = ROUND_MS) {
		for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
			if (!is_ready(fd, POLLOUT, 0))
				break_off(fd);
		}
	}
	return NULL;
}

int output_guard_start(int signals)
{
	guard.signals = signals;
	guard.broken = 0;
	guard.done = eventfd(0, EFD_CLOEXEC);
	if (guard.done < 0)
		return fail_errno("cannot create an eventfd");
	guard.runs = thread_start(&guard.thread, "ticktrace/guard", run_guard, NULL) == 0;
	if (guard.runs)
		return 0;
	close(guard.done);
	return error_code();
}

void output_guard_follow(void)
{
	struct cpu_set cpus;

	if (sched_getaffinity(0, sizeof(cpus), cpus.bits) == 0)
		pthread_setaffinity_np(guard.thread, sizeof(cpus), cpus.bits);
}

bool output_guard_stop(int fd)
{
	if (!guard.runs)
		return false;
	guard.runs = false;
	eventfd_write(guard.done, 1);
	pthread_join(guard.thread, NULL);
	close(guard.done);
	return guard.broken & 1U << fd;
}
