// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/starvation.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "base/monotonic.h"
#include "base/thread_pool.h"
#include "base/threads.h"
#include "tracefs/kernel_tasks.h"

/* It takes two scans, which outlast the second within which throttling lets any thread run. */
#define FIRST_SCANS_NS (600 * NS_PER_MS)
#define LATER_SCANS_NS (200 * NS_PER_MS)
/* For those that are known to starve: each of many grace periods needs them anew. */
#define LOOK_MS 3
#define LOAN_STEP_US 200
#define LOAN_STEPS 20

/* PF_KTHREAD and PF_NO_SETAFFINITY. */
#define BOUND_KERNEL_THREAD 0x04200000

struct task_state {
	pid_t pid;
	char state;
	unsigned flags, cpu;
	uint64_t progress; /* grows whenever it runs */
};

struct starvation_watch {
	struct thread_pool pool;
	struct worker worker;
	atomic_bool paused;
	int resume_fd;
	int64_t last_scan;
	ARRAY(struct task_state) runnable; /* at that scan */
	ARRAY(pid_t) starving;
	atomic_bool is_busy[CPU_LIMIT];
	_Atomic pid_t first; /* of those, until it has been warned of */
};

/* They are numbered as in proc(5), where the state is the third. */
static uint64_t stat_field(const char *from_state, int number)
{
	for (; from_state && number > 3; number--)
		from_state = strchr(from_state + 1, ' ');
	return from_state ? strtoull(from_state, NULL, 10) : 0;
}

static struct task_state state_of(pid_t pid)
{
	AUTO_FREE char *text =
		kernel_get("", kernel_path("", "/proc/%d/task/%d/stat", pid, pid).text);
	const char *name_end = text ? strrchr(text, ')') : NULL;

	if (!name_end || !name_end[1])
		return (struct task_state){};
	const char *rest = name_end + 2;

	return (struct task_state){ .pid = pid,
				    .state = rest[0],
				    .flags = stat_field(rest, 9),
				    .cpu = stat_field(rest, 39),
				    .progress = stat_field(rest, 14) + stat_field(rest, 15) };
}

static uint64_t switches_of(pid_t pid)
{
	static const char label[] = "voluntary_ctxt_switches:";
	AUTO_FREE char *text = kernel_get("", kernel_path("", "/proc/%d/status", pid).text);
	uint64_t count = 0;

	for (const char *at = text; at && (at = strstr(at, label)); at++)
		count += strtoull(at + strlen(label), NULL, 10);
	return count;
}

/* On PREEMPT_RT a sleep that began on a busy CPU does not end either: its timer needs a thread. */
static bool we_are_stuck(const struct starvation_watch *watch)
{
	struct thread_ids threads = {};
	bool is_blocked = false, runs = false;

	IGNORE_FAILURE(threads_list(getpid(), &threads));
	array_for_each(thread, &threads.all) {
		char state = *thread == gettid() ? 0 : state_of(*thread).state;

		is_blocked = is_blocked || state == 'D';
		runs = runs || state == 'R';
	}
	array_free(&threads.all);
	return is_blocked || (watch->starving.count && !runs);
}

static void note_starving(struct starvation_watch *watch, const struct task_state *task)
{
	watch->is_busy[task->cpu % CPU_LIMIT] = true;
	if (!watch->starving.count)
		watch->first = task->pid;
	array_for_each(known, &watch->starving) {
		if (*known == task->pid)
			return;
	}
	IGNORE_FAILURE(array_append(&watch->starving, task->pid));
}

/* One that was runnable at the last scan, and has not run since, is starving. */
static void scan(struct starvation_watch *watch)
{
	AUTO_NAMES names = {};

	array_for_each(task, &watch->runnable) {
		struct task_state now = state_of(task->pid);

		if (now.state == 'R' && now.progress + switches_of(task->pid) == task->progress)
			note_starving(watch, task);
	}
	watch->runnable.count = 0;
	IGNORE_FAILURE(kernel_list("", "/proc", true, &names));
	array_for_each(name, &names.all) {
		struct task_state task = state_of((pid_t)strtol(*name, NULL, 10));

		if (task.state != 'R' || (task.flags & BOUND_KERNEL_THREAD) != BOUND_KERNEL_THREAD)
			continue;
		task.progress += switches_of(task.pid);
		IGNORE_FAILURE(array_append(&watch->runnable, task));
	}
	watch->last_scan = monotonic_ns();
}

static void lend_priority(pid_t pid)
{
	struct schedule highest = { .policy = SCHED_FIFO,
				    .priority = sched_get_priority_max(SCHED_FIFO) };
	struct task_state task = state_of(pid);
	struct schedule usual = schedule_of(pid);

	/* One that has that priority may have it from another recorder, which will take it back. */
	if (task.state != 'R' || (task.flags & BOUND_KERNEL_THREAD) != BOUND_KERNEL_THREAD ||
	    usual.policy < 0 || usual.priority == highest.priority ||
	    (usual.policy == SCHED_FIFO) != !!usual.priority || schedule_set(pid, highest))
		return;
	for (int step = 0; step < LOAN_STEPS && state_of(pid).state == 'R'; step++)
		usleep(LOAN_STEP_US);
	schedule_set(pid, usual);
}

static void look(struct starvation_watch *watch)
{
	if (!we_are_stuck(watch))
		return;
	if (!watch->starving.count || monotonic_ns() - watch->last_scan > LATER_SCANS_NS)
		scan(watch);
	array_for_each(pid, &watch->starving)
		lend_priority(*pid);
}

/*
 * A table of files that threads share grows only after a grace period, and no one opens meanwhile.
 */
static void leave_file_table(const struct starvation_watch *watch)
{
	AUTO_NAMES copies = {};

	if (unshare(CLONE_FILES))
		return;
	IGNORE_FAILURE(kernel_list("", "/proc/thread-self/fd", false, &copies));
	array_for_each(copy, &copies.all) {
		int fd = (int)strtol(*copy, NULL, 10);

		if (fd != watch->pool.stop_fd && fd != watch->resume_fd)
			close(fd);
	}
}

static int run_watch(void *context)
{
	struct starvation_watch *watch = context;
	struct pollfd waits[] = { { .fd = watch->pool.stop_fd, .events = POLLIN },
				  { .fd = watch->resume_fd, .events = POLLIN } };
	eventfd_t resumptions;

	leave_file_table(watch);
	while (!watch->pool.stopping) {
		int wait_ms = watch->starving.count ? LOOK_MS : FIRST_SCANS_NS / NS_PER_MS;

		if (!poll(waits, ARRAY_SIZE(waits), watch->paused ? -1 : wait_ms)) {
			if (!watch->paused)
				look(watch);
		} else if (!eventfd_read(watch->resume_fd, &resumptions) && !watch->paused) {
			IGNORE_FAILURE(worker_raise_priority(&watch->worker));
		}
	}
	return 0;
}

static int start(struct starvation_watch *watch)
{
	TRY(thread_pool_init(&watch->pool));
	watch->resume_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (watch->resume_fd < 0)
		return fail_errno("cannot create an eventfd");
	watch->worker = (struct worker){
		.pool = &watch->pool, .run = run_watch, .context = watch, .priority = 1
	};
	return worker_start(&watch->worker, "ticktrace/stuck");
}

struct starvation_watch *starvation_watch_open(void)
{
	struct starvation_watch *watch = allocate(1, sizeof(*watch));

	if (!watch)
		return NULL;
	watch->resume_fd = -1;
	if (start(watch) < 0)
		starvation_watch_close(&watch);
	return watch;
}

/* The watching thread cannot say it, having closed its files. */
static void warn(struct starvation_watch *watch)
{
	pid_t pid = atomic_exchange(&watch->first, 0);
	AUTO_FREE char *name = pid ? running_task_name(pid) : NULL;

	if (pid)
		log_warning(
			"a CPU is too busy to run the kernel's thread %s, so that is lent real-time priority while tracing is set up and taken down",
			name ?: "");
}

void starvation_watch_pause(struct starvation_watch *watch, bool paused)
{
	if (!watch)
		return;
	/* A real-time thread is never put on the busy CPU, but a latency tracer would report it. */
	if (paused)
		worker_reset_priority(&watch->worker);
	else if (watch->paused && state_of(watch->worker.id).state == 'S')
		IGNORE_FAILURE(worker_raise_priority(&watch->worker));
	watch->paused = paused;
	eventfd_write(watch->resume_fd, 1);
	warn(watch);
}

struct cpu_set starvation_busy_cpus(const struct starvation_watch *watch)
{
	struct cpu_set busy = {};

	for (unsigned cpu = 0; cpu < CPU_LIMIT; cpu++) {
		if (watch->is_busy[cpu])
			cpu_set_add(&busy, cpu);
	}
	return busy;
}

pid_t starvation_watch_thread(const struct starvation_watch *watch)
{
	return watch->worker.id;
}

void starvation_watch_close(struct starvation_watch **pointer)
{
	struct starvation_watch *watch = take(*pointer);

	if (!watch)
		return;
	thread_pool_stop(&watch->pool);
	worker_join(&watch->worker);
	warn(watch);
	thread_pool_free(&watch->pool);
	close_variable(&watch->resume_fd);
	array_free(&watch->runnable);
	array_free(&watch->starving);
	free(watch);
}
