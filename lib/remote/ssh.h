// SPDX-License-Identifier: LGPL-2.1-or-later
/* The user's own ssh, with an agent at its far end. */
#pragma once

#include "remote/address.h"

/* All zeroes is none. */
struct ssh {
	pid_t pid;
	int errors; /* its standard error */
	struct buffer line;
	unsigned line_count;
};

/* Returns a socket that is the agent's standard input and output. */
MUST_CHECK int ssh_start(struct ssh *ssh, const struct address *address, const char *program);

/* Logs what it has said, as text, under the machine's @name. */
void ssh_relay_errors(struct ssh *ssh, const char *name);

/* Close its socket first. Returns its wait status, or -1 if it had to be ended. */
int ssh_end(struct ssh *ssh, const char *name);
