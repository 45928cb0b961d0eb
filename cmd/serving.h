// SPDX-License-Identifier: LGPL-2.1-or-later
/* What `agent` and `listen` have in common. */
#pragma once

#include "remote/server.h"
#include "verb.h"

/* Starts as zeroes. It is the first member of a verb's settings. */
struct serving {
	struct server_options server;
	bool daemonize;
	const char *log_path;
};

/* -p, -D, --bind and --link-timeout. */
extern const struct flag serving_flags[];

/* A flag's ->apply for a host, all of whose addresses may then connect. */
MUST_CHECK int serving_allow(void *settings, const char *host, size_t detail);

/* Listens, says so, and serves until a signal comes. */
MUST_CHECK int serving_run(struct serving *serving);

void serving_free(struct serving *serving);
