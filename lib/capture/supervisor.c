// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/monotonic.h"
#include "base/parse.h"
#include "base/threads.h"
#include "capture/proc_maps.h"

#define ROUND_MS 20
#define CHILD_LIST_SIZE 8192
#define WARNED_LIMIT 1024

struct supervisor {
	int channel, maps_fd, signals;
	pid_t command; /* 0 once it has been waited for */
	pid_t warned[WARNED_LIMIT];
	size_t warned_count;
};

static void send_number(const struct supervisor *supervisor, int number)
{
	send(supervisor->channel, &number, sizeof(number), MSG_NOSIGNAL);
}

/* A traced task has stopped: note its map if it is leaving, and let it go on as it would have. */
static void resume(const struct supervisor *supervisor, pid_t task, int status)
{
	int event = status >> 16, signal = WSTOPSIG(status);

	if (event == PTRACE_EVENT_EXIT && thread_signal(task, task, 0) == 0)
		proc_maps_save(task, supervisor->maps_fd);
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		ptrace(PTRACE_LISTEN, task, 0, 0);
	else
		ptrace(PTRACE_CONT, task, 0, event ? 0 : signal);
}

/* Returns whether any child is left. */
static bool reap(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;
	int status;
	pid_t task;

	while (read(supervisor->signals, &info, sizeof(info)) > 0)
		;
	while ((task = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		if (WIFSTOPPED(status)) {
			resume(supervisor, task, status);
		} else if (task == supervisor->command) {
			supervisor->command = 0;
			send_number(supervisor, status);
		}
	}
	return task == 0;
}

/* A second SIGTERM tells many programs to give up cleaning up, so each gets only one. */
static void end_child(struct supervisor *supervisor, pid_t child, bool by_force)
{
	if (by_force) {
		struct cpu_set ours;

		kill(child, SIGKILL);
		/* It has to run to die, which it cannot behind a real-time task. */
		if (sched_getaffinity(0, sizeof(ours), ours.bits) == 0)
			sched_setaffinity(child, sizeof(ours), ours.bits);
		return;
	}
	for (size_t i = 0; i < supervisor->warned_count; i++) {
		if (supervisor->warned[i] == child)
			return;
	}
	supervisor->warned[supervisor->warned_count] = child;
	supervisor->warned_count += supervisor->warned_count < WARNED_LIMIT - 1;
	kill(child, SIGTERM);
	kill(child, SIGCONT);
}

/* As each one dies its children become ours, so the whole tree is reached in the end. */
static void end_children(struct supervisor *supervisor, bool by_force)
{
	AUTO_CLOSE int fd = open("/proc/thread-self/children", O_RDONLY);
	char list[CHILD_LIST_SIZE];
	ssize_t size = fd < 0 ? 0 : read(fd, list, sizeof(list));
	pid_t child = 0;

	if (supervisor->command)
		end_child(supervisor, supervisor->command, by_force);
	for (ssize_t i = 0; i < size; i++) {
		if (list[i] == ' ' && child)
			end_child(supervisor, child, by_force);
		child = list[i] == ' ' ? 0 : child * 10 + list[i] - '0';
	}
}

/* Gives up on a task that even SIGKILL does not end, such as one stuck on a dead disk. */
static void end_descendants(struct supervisor *supervisor)
{
	int64_t start = monotonic_ns();

	for (int64_t waited = 0; waited < SUPERVISOR_PATIENCE_NS && reap(supervisor);
	     waited = monotonic_ns() - start) {
		end_children(supervisor, waited > SUPERVISOR_GRACE_NS);
		poll(&(struct pollfd){ .fd = supervisor->signals, .events = POLLIN }, 1, ROUND_MS);
	}
}

/* Closes every other file: above all the journal, whose lock must go when the recorder does. */
static void keep_only_own_files(struct supervisor *supervisor)
{
	bool has_maps = supervisor->maps_fd >= 0;
	/* Out of the way first, since it may be 0. */
	int maps = has_maps ? fcntl(supervisor->maps_fd, F_DUPFD, 2) : -1;

	supervisor->channel = dup2(supervisor->channel, 0);
	supervisor->maps_fd = has_maps ? dup2(maps, 1) : -1;
	close_files_from(has_maps ? 2 : 1);
}

/* Neither name is "ticktrace", or `pkill -9 ticktrace` would take away those who clean up. */
static void settle_in(struct supervisor *supervisor, const char *name)
{
	sigset_t child_signal;

	prctl(PR_SET_NAME, name);
	keep_only_own_files(supervisor);
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	supervisor->signals = signalfd(-1, &child_signal, SFD_NONBLOCK);
}

void supervisor_run(int channel, pid_t command, int maps_fd, bool maps_of_children)
{
	int children = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
	struct supervisor supervisor = { .channel = channel,
					 .maps_fd = maps_fd,
					 .command = command };
	char leave;

	settle_in(&supervisor, "tt-keeper");
	bool ready =
		supervisor.signals >= 0 &&
		(maps_fd < 0 || !ptrace(PTRACE_SEIZE, command, 0,
					PTRACE_O_TRACEEXIT | (maps_of_children ? children : 0)));
	struct supervisor_greeting greeting = { .supervisor = getpid(),
						.command = ready ? command : -errno };
	struct pollfd waits[] = { { .fd = supervisor.channel, .events = POLLIN },
				  { .fd = supervisor.signals, .events = POLLIN } };

	send(supervisor.channel, &greeting, sizeof(greeting), MSG_NOSIGNAL);
	while (poll(waits, ARRAY_SIZE(waits), -1) < 0 || !waits[0].revents)
		reap(&supervisor);
	if (read(supervisor.channel, &leave, 1) != 1)
		end_descendants(&supervisor);
	_exit(0);
}

void reaper_run(int channel, pid_t supervisor)
{
	struct supervisor second = { .channel = channel, .maps_fd = -1 };
	int status;

	settle_in(&second, "tt-reaper");
	if (TEMP_FAILURE_RETRY(waitpid(supervisor, &status, 0)) == supervisor &&
	    WIFSIGNALED(status)) {
		send_number(&second, SUPERVISOR_WAS_KILLED);
		end_descendants(&second);
	}
	_exit(0);
}
