// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control.h"
#include "control/buffers.h"

static const struct flag clear_flags[] = {
	{ 'B', NULL, "INSTANCE", "this instance, and not the top level; may be repeated",
	  flag_add_target },
	{ 'a', NULL, NULL, "every instance, and the top level", SETS_TRUE(struct targets, all) },
	{ 't', NULL, NULL, "the top level as well", SETS_TRUE(struct targets, top) },
	{},
};

static int run_clear(const struct verb *verb, int argc, char **argv)
{
	AUTO_TARGETS targets = {};

	TRY(parse_flags(verb, argc, argv, &targets));
	targets.top |= targets.all;
	return buffers_clear(&targets);
}

VERB(clear) = {
	.name = "clear",
	.topic = TOPIC_CONTROL,
	.summary = "empty the kernel's buffers, and leave the settings",
	.example = "ticktrace clear -a",
	.groups = { { clear_flags } },
	.run = run_clear,
};
