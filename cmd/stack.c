// SPDX-License-Identifier: LGPL-2.1-or-later
#include "answer.h"
#include "base/array.h"
#include "control/stack_tracer.h"
#include "verb.h"

struct stack_settings {
	ARRAY(enum stack_action) actions;
};

static void free_settings(struct stack_settings *settings)
{
	array_free(&settings->actions);
}

static int add_action(void *settings, const char *value, size_t action)
{
	return array_append(&((struct stack_settings *)settings)->actions, action);
}

static const struct flag stack_flags[] = {
	{ 0, "start", NULL, "check the depth of the stack at every kernel function", add_action,
	  STACK_START },
	{ 0, "stop", NULL, "stop checking", add_action, STACK_STOP },
	{ 0, "reset", NULL, "forget the greatest depth, so that the next stack replaces it",
	  add_action, STACK_RESET },
	{},
};

static int run_stack(const struct verb *verb, int argc, char **argv)
{
	CLEANUP(free_settings) struct stack_settings settings = {};
	AUTO_BUFFER text = {};

	TRY(parse_flags(verb, argc, argv, &settings));
	array_for_each(action, &settings.actions)
		TRY(stack_tracer_do(*action));
	if (!settings.actions.count)
		TRY(stack_tracer_describe(&text));
	return print_answer(&text);
}

VERB(stack) = {
	.name = "stack",
	.topic = TOPIC_CONTROL,
	.summary = "find the kernel's deepest stack",
	.description =
		"Without a flag, shows the deepest kernel stack that the stack tracer has seen.",
	.example = "ticktrace stack --reset --start\n"
		   "ticktrace stack",
	.groups = { { stack_flags } },
	.run = run_stack,
};
