// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/targets.h"

#include "tracefs/journal.h"
#include "tracefs/persistent.h"

void targets_free(struct targets *targets)
{
	names_free(&targets->named);
}

bool targets_are_default(const struct targets *targets)
{
	return !targets->named.all.count && !targets->all && !targets->top;
}

/* A recorder's own instances, such as those through which it samples clocks, are not the user's. */
static int add_every_instance(struct names *into)
{
	AUTO_NAMES instances = {};

	TRY(kernel_list("", "instances", true, &instances));
	array_for_each(name, &instances.all) {
		if ((!starts_with(*name, "ticktrace-") || journal_check_idle(*name) == 0) &&
		    !instance_is_read_only(*name))
			TRY(names_add(into, *name));
	}
	return 0;
}

int targets_resolve(const struct targets *targets, struct names *into)
{
	TRY(kernel_init());
	if (targets->top || targets_are_default(targets))
		TRY(names_add(into, ""));
	if (targets->all)
		TRY(add_every_instance(into));
	array_for_each(name, &targets->named.all) {
		TRY(kernel_require_instance(*name));
		TRY(names_add(into, *name));
	}
	names_sort(into);
	return 0;
}

int targets_check_idle(const struct names *instances)
{
	array_for_each(instance, &instances->all)
		TRY(journal_check_idle(*instance));
	return 0;
}
