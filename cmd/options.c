// SPDX-License-Identifier: LGPL-2.1-or-later
#include "answer.h"
#include "control/available.h"
#include "verb.h"

static int run_options(const struct verb *verb, int argc, char **argv)
{
	AUTO_BUFFER text = {};

	TRY(parse_flags(verb, argc, argv, NULL));
	TRY(listing_plugin_options(&text));
	return print_answer(&text);
}

VERB(options) = {
	.name = "options",
	.topic = TOPIC_CONTROL,
	.summary = "list the plugins' options, which report -O sets",
	.example = "ticktrace options",
	.run = run_options,
};
