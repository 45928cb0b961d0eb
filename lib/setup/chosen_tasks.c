// SPDX-License-Identifier: LGPL-2.1-or-later
#include "setup/chosen_tasks.h"

#include <signal.h>

#include "base/log.h"
#include "base/threads.h"
#include "tracefs/cgroup.h"
#include "tracefs/kernel_tasks.h"

#define NAMED_LIMIT 6

static bool is_among(pid_t task, const pid_t *tasks, size_t count)
{
	while (count && tasks[count - 1] != task)
		count--;
	return count;
}

/* Warns of the threads of @process that are not among @chosen. Returns whether there are any. */
static bool warn_of_threads(const char *flag, pid_t process, const pid_t *chosen, size_t count)
{
	struct thread_ids threads = {};
	AUTO_BUFFER list = {};
	size_t missed = 0;

	IGNORE_FAILURE(threads_list(process, &threads));
	array_for_each(thread, &threads.all) {
		if (is_among(*thread, chosen, count) || ++missed > NAMED_LIMIT)
			continue;
		AUTO_FREE char *name = running_task_name(*thread);

		buffer_printf(&list, "%s%s-%d", list.size ? ", " : "", name ?: "<...>", *thread);
	}
	array_free(&threads.all);
	if (missed)
		log_warning(
			"%s leaves out %zu of the threads of process %d (%s%s); --threads traces them too",
			flag, missed, process, buffer_text(&list),
			missed > NAMED_LIMIT ? ", ..." : "");
	return missed;
}

int chosen_tasks_check(const struct plan *plan, const struct plan_instance *instance)
{
	if (plan->all_threads)
		TRY(proc_check_is_ours());
	array_for_each(pid, &instance->pids) {
		if (*pid && !plan->pids_may_go && kill(*pid, 0) && errno == ESRCH)
			return fail(ESRCH, "-P: there is no process %d", *pid);
		/* Someone who names any other thread than the first means just that one. */
		if (*pid && !plan->all_threads && thread_signal(*pid, *pid, 0) == 0)
			warn_of_threads("-P", *pid, instance->pids.items, instance->pids.count);
	}
	return 0;
}

int chosen_tasks_check_cgroup(const struct plan *plan)
{
	struct thread_ids tasks = {};
	int result = cgroup_list_tasks(plan->cgroup, &tasks);

	array_free(&tasks.all);
	return result;
}

int chosen_tasks_list(const struct plan *plan, const struct plan_instance *instance,
		      struct buffer *words)
{
	struct thread_ids tasks = {};
	int result = 0;

	array_for_each(pid, &instance->pids) {
		if (is_among(*pid, tasks.all.items, tasks.all.count))
			continue;
		/* One that has gone stays on the list, since an empty list means every task. */
		if (!plan->all_threads || threads_list(*pid, &tasks) < 0 ||
		    !is_among(*pid, tasks.all.items, tasks.all.count))
			result = result ?: array_append(&tasks.all, *pid);
	}
	if (plan->cgroup)
		result = result ?: cgroup_list_tasks(plan->cgroup, &tasks);
	array_for_each(task, &tasks.all)
		buffer_printf(words, "%d ", *task);
	array_free(&tasks.all);
	return result ?: buffer_check(words);
}

bool chosen_tasks_leave_out_threads(const struct plan *plan)
{
	array_for_each(instance, &plan->instances) {
		if (instance->follow_children)
			return false;
	}
	return plan->only_command;
}

bool chosen_tasks_warn_of_command(pid_t command)
{
	return warn_of_threads("-F", command, &command, 1);
}
