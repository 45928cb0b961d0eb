// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/question_plan.h"

#include <glob.h>

#include "analyze/event_names.h"
#include "analyze/syscall_names.h"
#include "ask/annotate.h"
#include "ask/latency/event_pair.h"
#include "base/io.h"
#include "base/log.h"
#include "base/parse.h"
#include "tracefs/functions.h"
#include "tracefs/kernel_tasks.h"

/* Larger than the kernel's default, as a lost event spoils an answer; less on many CPUs. */
#define BUFFER_KB_EACH 8192
#define BUFFER_KB_LEAST 1024
#define BUFFER_KB_IN_ALL (256 << 10)

/* A '?' before a name marks an event that not every kernel has. */
static const char *const task_events[] = { "sched:sched_process_fork", "sched:sched_process_exec",
					   NULL };
static const char *const wakeup_events[] = { "?sched:sched_waking", "sched:sched_wakeup",
					     "sched:sched_wakeup_new", NULL };
static const char *const interrupt_events[] = {
	"irq:irq_handler_entry", "irq:irq_handler_exit", "irq:softirq_entry",
	"irq:softirq_exit",	 "?irq_vectors:*_entry", "?irq_vectors:*_exit",
	"?ipi:ipi_entry",	 "?ipi:ipi_exit",	 NULL
};
static const char *const block_events[] = { "block:block_rq_issue", "block:block_rq_requeue",
					    "block:block_rq_complete", NULL };

static int add_event(struct question_plan *question, const char *name, const char *filter)
{
	struct plan_event *event = plan_add_event(question->instance, name + (name[0] == '?'));

	if (!event)
		return error_code();
	event->optional = name[0] == '?';
	return filter ? plan_add_filter(question->plan, event, filter) : 0;
}

static int add_events(struct question_plan *question, const char *const *names)
{
	for (; *names; names++)
		TRY(add_event(question, *names, NULL));
	return 0;
}

/* Appends the threads of @pid to ->followed, and the processes that they started to @children. */
static int add_threads(struct question_plan *question, const char *pid, struct names *children)
{
	AUTO_FREE char *directory = string_format("/proc/%s/task", pid);
	AUTO_NAMES threads = {};

	TRY(directory ? kernel_list("", directory, true, &threads) : error_code());
	array_for_each(thread, &threads.all) {
		AUTO_FREE char *list = string_format("%s/%s/children", directory, *thread);
		int64_t tid;

		TRY(list ? parse_integer(*thread, 1, INT32_MAX, &tid) : error_code());
		TRY(array_append(&question->followed, (pid_t)tid));
		(void)kernel_words("", list, " \n", children); /* the thread may have gone */
	}
	return 0;
}

static int add_family(struct question_plan *question, pid_t root)
{
	AUTO_FREE char *name = string_format("%d", root), *self = string_format("%d", getpid());
	AUTO_NAMES descendants = {};

	if (!name || !self)
		return error_code();
	if (add_threads(question, name, &descendants) < 0)
		return fail(ESRCH, "-P: there is no process %d", root);
	for (size_t i = 0; i < descendants.all.count; i++)
		if (!streq(descendants.all.items[i], self))
			(void)add_threads(question, descendants.all.items[i], &descendants);
	return 0;
}

static int on_started(pid_t command, void *context)
{
	struct question_plan *question = context;
	const char *instance = question->instance->name;

	TRY(annotate_moment(instance, "start"));
	array_for_each(pid, &question->followed)
		TRY(annotate_running_task(instance, *pid));
	if (question->only_command && command) {
		TRY(annotate_new_task(instance, command));
		TRY(array_append(&question->followed, command));
	}
	return question->names_devices ? annotate_devices(instance) : 0;
}

static void on_stopping(void *context)
{
	const struct question_plan *question = context;

	if (annotate_moment(question->instance->name, "stop") < 0)
		log_warning("%s", error_message());
}

int question_plan_begin(struct question_plan *question, struct plan *plan,
			struct observer *observer, const char *purpose)
{
	int64_t share_kb = BUFFER_KB_IN_ALL / MAX(sysconf(_SC_NPROCESSORS_CONF), 1);

	if ((question->only_command || question->pids.count) && !sees_kernel_pids())
		return fail(
			ENOTSUP,
			"-F and -P do not work in a pid namespace, whose pids are not the trace's");
	question->plan = plan;
	question->instance = plan_private_instance(plan, purpose);
	if (!question->instance)
		return error_code();
	/* mono is the same on every CPU, so it needs no sampling while the trace runs. */
	question->instance->clock = question->clock ?: "mono";
	plan->sync_interval_ms = question->clock ? 0 : -1;
	question->instance->buffer_kb =
		question->buffer_kb ?: MAX(MIN(share_kb, BUFFER_KB_EACH), BUFFER_KB_LEAST);
	*observer = (struct observer){ .started = on_started,
				       .stopping = on_stopping,
				       .context = question };
	array_for_each(pid, &question->pids)
		TRY(add_family(question, *pid));
	TRY(texts_add(&question->instance->options, "markers"));
	return add_events(question, task_events);
}

/* Has the kernel leave out other tasks. Without this they are left out when the trace is read. */
static int filter_in_kernel(struct question_plan *question)
{
	array_for_each(pid, &question->followed)
		TRY(array_append(&question->instance->pids, *pid));
	question->plan->all_threads = true;
	question->plan->only_command = question->only_command;
	question->instance->follow_children = question->only_command || question->followed.count;
	return 0;
}

static int add_syscalls(struct question_plan *question, const struct globs *names)
{
	AUTO_BUFFER filter = {};
	bool every = !names->all.count;

	array_for_each(name, &names->all) {
		bool is_glob = strpbrk(*name, "*?[");
		int number = is_glob ? 0 : syscall_number(*name);

		TRY(number);
		every |= is_glob || streq(*name, "rt_sigreturn"); /* which returns with no number */
		buffer_printf(&filter, "%sid == %d", filter.size ? " || " : "", number);
	}
	TRY(buffer_check(&filter));
	TRY(add_event(question, "raw_syscalls:sys_enter", every ? NULL : buffer_text(&filter)));
	return add_event(question, "raw_syscalls:sys_exit", every ? NULL : buffer_text(&filter));
}

/* Settings that others have left could hide calls, or take the time asleep out of them. */
static int add_functions(struct question_plan *question, const struct latency_options *options)
{
	question->instance->tracer = "function_graph";
	question->plan->graph_quick_calls = true;
	array_for_each(function, &options->functions.all) {
		/* It would be taken for a command, and leave the filter empty. */
		if (function_is_command(*function))
			return fail(
				EINVAL,
				"-l: '%s' is not the name of a kernel function, nor NAME:mod:MODULE",
				*function);
		TRY(texts_add(&question->instance->functions, *function));
	}
	TRY(texts_add(&question->instance->options, "sleep-time"));
	return texts_add(&question->instance->options, "funcgraph-irqs");
}

/* An event of the running kernel. */
struct kernel_event {
	struct buffer format;
	struct event_type type;
};

static void kernel_event_free(struct kernel_event *event)
{
	event_type_free(&event->type);
	buffer_free(&event->format);
}

/* Returns 0 if the kernel has no such event, which the recorder goes on to explain. */
static int load_event(struct kernel_event *event, const char *text)
{
	CLEANUP(globfree) glob_t found = {};
	struct event_name name;

	TRY(event_name_parse(&name, text));
	if (name.instance[0])
		return fail(
			EINVAL,
			"'%s' names an instance, which only a file has; write a system as SYSTEM:EVENT",
			text);
	if (streq(name.event, "print"))
		return fail(
			EINVAL,
			"markers go to other instances; record them with 'ticktrace record', and give its file with -i");
	TRY(kernel_init());
	if (glob(kernel_path("", "events/%s/%s/format", name.system[0] ? name.system : "*",
			     name.event)
			 .text,
		 0, NULL, &found))
		return 0;
	TRY(read_file(found.gl_pathv[0], &event->format));
	TRY(event_type_init(&event->type, name.system, buffer_span(&event->format)));
	TRY(event_type_parse(&event->type, sizeof(long), HOST_BIG_ENDIAN));
	return 1;
}

/* A mistyped field is refused before the command runs, and not after. */
static int add_pair(struct question_plan *question, const struct latency_options *options)
{
	CLEANUP(kernel_event_free) struct kernel_event start = {}, end = {};
	int has_start = load_event(&start, options->start.event);

	TRY(has_start);
	int has_end = load_event(&end, options->end.event);

	TRY(has_end);
	if (has_start && has_end)
		TRY(event_pair_check(options, &start.type, &end.type));
	TRY(add_event(question, options->start.event, NULL));
	return add_event(question, options->end.event, NULL);
}

int question_plan_latency(struct question_plan *question, const struct latency_options *options)
{
	const bool *kinds = options->kinds;

	if (options->functions.all.count)
		TRY(add_functions(question, options));
	if (kinds[LATENCY_SYSCALL])
		TRY(add_syscalls(question, &options->syscalls));
	if (kinds[LATENCY_IRQ])
		TRY(add_events(question, interrupt_events));
	if (kinds[LATENCY_BLOCK])
		TRY(add_events(question, block_events));
	if (kinds[LATENCY_PAIR])
		TRY(add_pair(question, options));
	if (kinds[LATENCY_FUNCTION] || kinds[LATENCY_SYSCALL] || kinds[LATENCY_WAKEUP] ||
	    kinds[LATENCY_PAIR]) {
		TRY(add_event(question, "sched:sched_switch", NULL));
		TRY(add_events(question, wakeup_events));
	}
	question->names_devices = kinds[LATENCY_BLOCK];
	/* A request or a pair may end in any task. */
	return kinds[LATENCY_BLOCK] || kinds[LATENCY_PAIR] ? 0 : filter_in_kernel(question);
}

int question_plan_wall(struct question_plan *question, bool user_stacks)
{
	question->only_command |= question->plan->command && !question->pids.count;
	TRY(add_events(question, wakeup_events));
	TRY(add_event(question, "sched:sched_switch", NULL));
	/* Only where a task goes to wait. Unlike a bare trigger, this one obeys the pid filter too.
	 */
	TRY(texts_add(&array_last(&question->instance->events)->triggers,
		      "stacktrace if prev_state & 255"));
	if (user_stacks)
		TRY(texts_add(&question->instance->options, "userstacktrace"));
	question->plan->proc_map = user_stacks;
	return filter_in_kernel(question);
}

int question_plan_cpus(struct question_plan *question)
{
	question->plan->trace_recorder = true; /* it takes CPU time like any other task */
	TRY(add_event(question, "sched:sched_switch", NULL));
	TRY(add_event(question, "?power:cpu_idle", NULL));
	return add_events(question, interrupt_events);
}

void question_plan_free(struct question_plan *question)
{
	array_free(&question->pids);
	array_free(&question->followed);
}
