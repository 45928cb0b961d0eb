// SPDX-License-Identifier: LGPL-2.1-or-later
/* Accepts connections, and gives each a process of its own. */
#pragma once

#include "remote/sockets.h"

#define CONNECTION_LIMIT 64

/* Does the work of one connection, and returns its exit status or a failure. */
typedef int (*connection_handler)(int connection, void *context);

struct server_options {
	enum transport transport;
	const char *bind; /* one of this machine's addresses, or NULL for all */
	uint32_t port;
	struct endpoints allowed; /* none for anybody */
	int64_t timeout_ns;
	int signals; /* a signalfd, which ends the server and its recordings */
	connection_handler serve;
	void *context;
};

/* Returns the socket. */
MUST_CHECK int server_listen(const struct server_options *options);

/* Returns after a signal, once every connection has ended. */
MUST_CHECK int server_run(int listener, const struct server_options *options);

/*
 * Runs ->serve in a child, passes a signal on to it, and returns its exit status. If it is killed,
 * what it had recorded is recovered, and the kernel is put back. Failures are logged under @name.
 */
MUST_CHECK int serve_guarded(int connection, const char *name,
			     const struct server_options *options);
