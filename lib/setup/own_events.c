// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The kernel's list of tasks to ignore drops what happens while one of our threads runs. It lets
 * through the scheduler's events about them, so those get a filter. A switch between one of our
 * threads and a real task stays, since it is that task's event too.
 */
#include "setup/own_events.h"

#include "base/log.h"
#include "setup/setup_events.h"
#include "tracefs/events.h"
#include "tracefs/setting.h"

#define SWITCH_EVENT "sched:sched_switch"
#define FILTER_SIZE_LIMIT 4096

/*
 * Threads that start together mostly have consecutive ids, and a range is two tests for them all.
 */
int own_events_condition(const char *field, const char *threads, struct buffer *filter)
{
	AUTO_NAMES ids = {};

	TRY(names_split(&ids, threads, " "));
	for (size_t first = 0, last; first < ids.all.count; first = last + 1) {
		char **id = ids.all.items;

		for (last = first;
		     last + 1 < ids.all.count &&
		     strtol(id[last + 1], NULL, 10) == strtol(id[last], NULL, 10) + 1;)
			last++;
		buffer_add_text(filter, first ? "&&" : "");
		if (first == last)
			buffer_printf(filter, "%s!=%s", field, id[first]);
		else
			buffer_printf(filter, "(%s<%s||%s>%s)", field, id[first], field, id[last]);
	}
	return buffer_check(filter);
}

static int add_condition(const char *event, const char *threads, struct buffer *filter)
{
	if (!streq(event, SWITCH_EVENT))
		return own_events_condition("pid", threads, filter);
	buffer_add_text(filter, "((prev_pid!=0&&");
	TRY(own_events_condition("prev_pid", threads, filter));
	buffer_add_text(filter, ")||(next_pid!=0&&");
	TRY(own_events_condition("next_pid", threads, filter));
	buffer_add_text(filter, "))");
	return 0;
}

/* "0" if it has none. A dry run has written nothing, so there it is the plan that knows. */
static char *present_filter(const struct journal *journal, const struct plan_instance *instance,
			    const char *event)
{
	const char *planned = "0";

	if (!journal_is_dry(journal))
		return setting_read(instance->name, event_file(event, "filter").text);
	array_for_each(wanted, &instance->events) {
		if (wanted->filter && event_matches(wanted->pattern, event))
			planned = wanted->filter;
	}
	return string_copy(planned);
}

/*
 * A trigger fires for events that are filtered out too, and would leave stacks that follow nothing.
 */
static bool needs_filter(const struct plan_instance *instance, const char *event, bool keep_setup)
{
	if (!kernel_has("", event_file(event, "filter").text))
		return false;
	AUTO_FREE char *triggers = kernel_get(instance->name, event_file(event, "trigger").text);
	AUTO_FREE char *state = kernel_get(instance->name, event_file(event, "enable").text);

	if (triggers && triggers[0] != '#')
		return false;
	return event_is_chosen(instance, event) || (keep_setup && state && state[0] == '1');
}

static int narrow_filter(struct journal *journal, const struct plan_instance *instance,
			 const char *event, const char *threads)
{
	AUTO_FREE char *present = present_filter(journal, instance, event);
	AUTO_BUFFER filter = {};

	if (!present)
		return error_code();
	if (!streq(present, "0"))
		buffer_printf(&filter, "(%s)&&", present);
	TRY(add_condition(event, threads, &filter));
	if (filter.size < FILTER_SIZE_LIMIT)
		return journal_set(journal, instance->name, event_file(event, "filter").text,
				   buffer_text(&filter));
	log_warning("the filter of %s is too long to leave the recorder out as well", event);
	return 0;
}

/* With -K the list may have someone else's tasks, which stay. */
static int add_ignored(struct journal *journal, const char *instance, const char *file,
		       const char *threads)
{
	if (!kernel_has("", file))
		return 0;
	TRY(journal_save(journal, instance, file));
	return journal_append(journal, instance, file, threads);
}

static int hide_in(struct journal *journal, const struct plan *plan,
		   const struct plan_instance *instance, const char *threads)
{
	static const char *const about_a_task[] = {
		SWITCH_EVENT,
		"sched:sched_waking",
		"sched:sched_wakeup",
		"sched:sched_migrate_task",
		"sched:sched_stat_runtime",
		"sched:sched_stat_wait",
		"sched:sched_stat_sleep",
		"sched:sched_stat_blocked",
		"sched:sched_stat_iowait",
	};

	if (plan_chooses_tasks(plan, instance))
		return 0;
	if (instance->events.count || plan->keep_setup)
		TRY(add_ignored(journal, instance->name, "set_event_notrace_pid", threads));
	if (plan_runs_tracer(instance) || plan->keep_setup)
		TRY(add_ignored(journal, instance->name, "set_ftrace_notrace_pid", threads));
	for (size_t i = 0; i < ARRAY_SIZE(about_a_task); i++) {
		if (needs_filter(instance, about_a_task[i], plan->keep_setup))
			TRY(narrow_filter(journal, instance, about_a_task[i], threads));
	}
	return 0;
}

static bool needs_hiding(const struct plan *plan)
{
	array_for_each(instance, &plan->instances) {
		if (!plan_chooses_tasks(plan, instance))
			return !plan->trace_recorder;
	}
	return false;
}

int own_events_hide(const struct setup *setup, struct kernel_pids *pids, const char *threads)
{
	struct journal *journal = pids->journal;
	AUTO_BUFFER translated = {};
	int result = 0;

	if (!needs_hiding(setup->plan))
		return 0;
	if (!kernel_pids_can_learn(pids) || !kernel_has("", "set_event_notrace_pid")) {
		log_warning("the recorder's own events will be in the trace: %s",
			    kernel_pids_can_learn(pids)
				    ? "the kernel is older than 5.7"
				    : "in a pid namespace, only root can leave them out");
		return 0;
	}
	TRY(kernel_pids_translate(pids, threads, &translated));
	journal_set_temporary(journal, setup->plan->keep);
	array_for_each(instance, &setup->plan->instances)
		result =
			result ?: hide_in(journal, setup->plan, instance, buffer_text(&translated));
	journal_set_temporary(journal, false);
	return result;
}
