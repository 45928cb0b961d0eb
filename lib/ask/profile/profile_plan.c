// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/profile/profile_plan.h"

#include "ask/profile/hooks.h"

static int add_event(struct plan_instance *instance, const char *name, bool optional, bool stack)
{
	struct plan_event *event = name ? plan_add_event(instance, name) : NULL;

	if (!event)
		return error_code();
	event->optional = optional;
	return stack ? texts_add(&event->triggers, "stacktrace") : 0;
}

int profile_plan_add_standard(struct plan *plan, struct plan_instance *instance)
{
	static const char *const events[] = {
		"sched:sched_process_exec", "irq:irq_handler_entry", "irq:irq_handler_exit",
		"irq:softirq_entry",	    "irq:softirq_exit",	     "irq:softirq_raise",
		"raw_syscalls:sys_enter",   "raw_syscalls:sys_exit", "exceptions:page_fault_user",
	};

	if (!instance->tracer) {
		instance->tracer = "function_graph";
		plan->max_graph_depth = plan->max_graph_depth ?: "1";
	}
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		TRY(add_event(instance, events[i], true, false));
	TRY(add_event(instance, "sched:sched_switch", false, true));
	return add_event(instance, "sched:sched_wakeup", false, true);
}

static const char *pattern_of(struct plan *plan, const struct event_name *name)
{
	AUTO_FREE char *pattern =
		string_format("%s:%s", name->system[0] ? name->system : "*", name->event);

	return pattern ? plan_keep(plan, pattern) : NULL;
}

int profile_plan_add_hook(struct plan *plan, struct plan_instance *instance, const char *hook)
{
	struct hook parsed;

	TRY(hook_parse(&parsed, hook));
	TRY(add_event(instance, pattern_of(plan, &parsed.start.name), false, parsed.stack));
	TRY(add_event(instance, pattern_of(plan, &parsed.end.name), false, false));
	return texts_add(&plan->hooks, hook);
}

int profile_plan_make_interrupts_global(struct plan *plan)
{
	for (const char *const *hook = standard_hooks; *hook; hook++) {
		AUTO_FREE char *global = string_format("%sg", *hook);
		const char *kept = global ? plan_keep(plan, global) : NULL;

		TRY(!kept			? error_code()
		    : starts_with(kept, "irq:") ? texts_add(&plan->hooks, kept)
						: 0);
	}
	return 0;
}
