// SPDX-License-Identifier: LGPL-2.1-or-later
/* trace-cmd's verbs for the network and for guests, which are refused by name. */
#include "verb.h"

static int refuse(const struct verb *verb, int argc, char **argv)
{
	return fail(
		ENOTSUP,
		"%s is not supported: ticktrace records only the machine that it runs on; use trace-cmd for that, and read its files here",
		verb->name);
}

#define REFUSED(verb)                                                                              \
	{                                                                                          \
		.name = (verb), .topic = TOPIC_HIDDEN, .run = refuse,                              \
		.summary = "not supported: ticktrace records only the machine that it runs on"     \
	}

VERB(listen) = REFUSED("listen");
VERB(agent) = REFUSED("agent");
VERB(attach) = REFUSED("attach");
VERB(setup_guest) = REFUSED("setup-guest");
