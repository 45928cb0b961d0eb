// SPDX-License-Identifier: LGPL-2.1-or-later
/* stop and restart: the two positions of one switch. */
#include "control.h"
#include "control/buffers.h"

static int run_switch(const struct verb *verb, int argc, char **argv)
{
	AUTO_TARGETS targets = {};

	TRY(parse_flags(verb, argc, argv, &targets));
	return buffers_switch(&targets, streq(verb->name, "restart"));
}

VERB(stop) = {
	.name = "stop",
	.topic = TOPIC_CONTROL,
	.summary = "stop the kernel from writing to its buffers",
	.description = "Stops the kernel from writing to the buffer, which keeps what it holds for "
		       "extract or show. Events and tracers stay on, with their cost, until reset.",
	.example = "ticktrace stop -a -t",
	.groups = { { target_flags } },
	.run = run_switch,
};

VERB(restart) = {
	.name = "restart",
	.topic = TOPIC_CONTROL,
	.summary = "let the kernel write to its buffers again after stop",
	.example = "ticktrace restart -B audio",
	.groups = { { target_flags } },
	.run = run_switch,
};
