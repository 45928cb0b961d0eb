// SPDX-License-Identifier: LGPL-2.1-or-later
#include "answer.h"
#include "control.h"
#include "control/status.h"

struct stat_settings {
	struct targets targets;
	bool with_options;
};

static const struct flag stat_flags[] = {
	{ 'o', NULL, NULL, "list the options too; one that is off starts with \"no\"",
	  SETS_TRUE(struct stat_settings, with_options) },
	{},
};

static int run_stat(const struct verb *verb, int argc, char **argv)
{
	struct stat_settings settings = {};
	AUTO_BUFFER text = {};
	int result = parse_flags(verb, argc, argv, &settings);

	if (result >= 0)
		result = status_describe(&settings.targets, settings.with_options, &text);
	targets_free(&settings.targets);
	return result < 0 ? result : print_answer(&text);
}

VERB(stat) = {
	.name = "stat",
	.topic = TOPIC_CONTROL,
	.summary = "show how tracing is set up",
	.description =
		"Shows what differs from an idle kernel: the tracer, events, filters, triggers, "
		"sizes, clock and probes, and which process is recording.",
	.example = "ticktrace stat -a -t",
	.groups = { { target_flags, offsetof(struct stat_settings, targets) }, { stat_flags } },
	.run = run_stat,
};
