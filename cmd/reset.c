// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/reset.h"
#include "base/parse.h"
#include "control.h"

static int add_step(struct reset_plan *plan, const char *instance)
{
	return array_append(&plan->steps, (struct reset_step){ instance });
}

static int choose_instance(void *settings, const char *name, size_t detail)
{
	struct reset_plan *plan = settings;

	TRY(flag_add_target(&plan->targets, name, 0));
	return add_step(plan, name);
}

static int choose_all(void *settings, const char *value, size_t detail)
{
	struct reset_plan *plan = settings;

	plan->targets.all = true;
	return add_step(plan, NULL);
}

static int choose_top(void *settings, const char *value, size_t detail)
{
	struct reset_plan *plan = settings;

	plan->targets.top = true;
	return add_step(plan, "");
}

static int set_size(void *settings, const char *value, size_t detail)
{
	struct reset_plan *plan = settings;

	return parse_integer(value, 1, INT32_MAX, &array_last(&plan->steps)->size_kb);
}

static int set_remove(void *settings, const char *value, size_t detail)
{
	struct reset_step *step = array_last(&((struct reset_plan *)settings)->steps);

	if (step->instance && !step->instance[0])
		return fail(EINVAL,
			    "the top level cannot be deleted; put -d after -B INSTANCE or -a");
	step->remove = true;
	return 0;
}

static int keep_kind(void *settings, const char *value, size_t detail)
{
	return dynamic_kinds_parse(value, &((struct reset_plan *)settings)->kept_kinds);
}

static const struct flag reset_flags[] = {
	{ 'B', NULL, "INSTANCE", "this instance, and not the top level; may be repeated",
	  choose_instance },
	{ 'a', NULL, NULL, "every instance, and the top level unless there is a -B", choose_all },
	{ 't', NULL, NULL, "the top level as well", choose_top },
	{ 'b', NULL, "KIB",
	  "resize what the last -B, -a or -t named, or else the top level, to this "
	  "much for each CPU",
	  set_size },
	{ 'd', NULL, NULL, "delete what the last -B or -a named", set_remove },
	{ 'k', NULL, "KIND",
	  "keep the dynamic events of a kind: kprobe, kretprobe, uprobe, "
	  "uretprobe, eprobe, synth, fprobe or all; may be repeated",
	  keep_kind },
	{},
};

static int run_reset(const struct verb *verb, int argc, char **argv)
{
	CLEANUP(reset_plan_free) struct reset_plan plan = {};

	TRY(add_step(&plan, ""));
	TRY(parse_flags(verb, argc, argv, &plan));
	targets_widen_all(&plan.targets);
	return reset_run(&plan);
}

VERB(reset) = {
	.name = "reset",
	.topic = TOPIC_CONTROL,
	.summary = "switch all tracing off, and empty the buffers",
	.description =
		"Switches off the tracer and the events, removes filters and triggers, puts back "
		"the local clock and the full CPU mask, and empties the buffer. A reset of the "
		"top level also removes probes and synthetic events. An instance that is being "
		"recorded is refused.",
	.example = "ticktrace reset -a -d\n"
		   "ticktrace reset -B one -b 4096 -B two -d",
	.groups = { { reset_flags } },
	.run = run_reset,
};
