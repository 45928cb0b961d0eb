// SPDX-License-Identifier: LGPL-2.1-or-later
/* stop and restart: the two positions of one switch. */
#include "control.h"
#include "control/buffers.h"

static const struct flag switch_flags[] = {
	{ 'B', NULL, "INSTANCE", "this instance, and not the top level; may be repeated",
	  flag_add_target },
	{ 'a', NULL, NULL, "every instance, and the top level unless there is a -B",
	  SETS_TRUE(struct targets, all) },
	{ 't', NULL, NULL, "the top level as well", SETS_TRUE(struct targets, top) },
	{},
};

static int run_switch(const struct verb *verb, int argc, char **argv)
{
	AUTO_TARGETS targets = {};

	TRY(parse_flags(verb, argc, argv, &targets));
	targets_widen_all(&targets);
	return buffers_switch(&targets, streq(verb->name, "restart"));
}

VERB(stop) = {
	.name = "stop",
	.topic = TOPIC_CONTROL,
	.summary = "stop the kernel from writing to its buffers",
	.description = "Stops the kernel from writing to the buffer, which keeps what it holds for "
		       "extract or show. Events and tracers stay on, with their cost, until reset.",
	.example = "ticktrace stop -a",
	.groups = { { switch_flags } },
	.run = run_switch,
};

VERB(restart) = {
	.name = "restart",
	.topic = TOPIC_CONTROL,
	.summary = "let the kernel write to its buffers again after stop",
	.example = "ticktrace restart -B audio",
	.groups = { { switch_flags } },
	.run = run_switch,
};
