// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/plan.h"

#include <stdio.h>

static void plan_instance_free(struct plan_instance *instance)
{
	array_for_each(event, &instance->events)
		array_free(&event->triggers.all);
	array_free(&instance->events);
	array_free(&instance->options.all);
	array_free(&instance->functions.all);
	array_free(&instance->not_functions.all);
	array_free(&instance->pids);
}

void plan_free(struct plan *plan)
{
	array_for_each(instance, &plan->instances)
		plan_instance_free(instance);
	array_free(&plan->instances);
	array_free(&plan->graph_functions.all);
	array_free(&plan->hooks.all);
	names_free(&plan->kept);
	*plan = (struct plan){};
}

const char *plan_keep(struct plan *plan, const char *text)
{
	return names_add(&plan->kept, text) < 0 ? NULL : *array_last(&plan->kept.all);
}

struct plan_instance *plan_instance(struct plan *plan, const char *name)
{
	array_for_each(instance, &plan->instances) {
		if (streq(instance->name, name))
			return instance;
	}
	const char *kept = plan_keep(plan, name);
	struct plan_instance *added = kept ? array_push(&plan->instances) : NULL;

	if (added)
		added->name = kept;
	return added;
}

struct plan_instance *plan_private_instance(struct plan *plan, const char *purpose)
{
	char name[NAME_MAX];

	snprintf(name, sizeof(name), "ticktrace-%s-%d", purpose, getpid());
	return plan_instance(plan, name);
}

struct plan_event *plan_add_event(struct plan_instance *instance, const char *pattern)
{
	struct plan_event *event = array_push(&instance->events);

	if (event)
		event->pattern = pattern;
	return event;
}

int plan_add_filter(struct plan *plan, struct plan_event *event, const char *filter)
{
	AUTO_FREE char *both = event->filter ? string_format("(%s)&&(%s)", event->filter, filter)
					     : string_copy(filter);
	const char *kept = both ? plan_keep(plan, both) : NULL;

	if (!kept)
		return -ENOMEM;
	event->filter = kept;
	return 0;
}
