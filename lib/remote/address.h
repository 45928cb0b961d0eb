// SPDX-License-Identifier: LGPL-2.1-or-later
/* Where another machine is, as a user types it. */
#pragma once

#include "file/companions.h"

#define AGENT_PORT 823
#define HOST_NAME_SIZE 256

enum transport {
	OVER_TCP,
	OVER_VSOCK,
	OVER_SSH,
};

struct address {
	enum transport transport;
	char host[HOST_NAME_SIZE]; /* for ssh, with any USER@ */
	uint32_t cid;
	uint32_t port;			   /* 0 for ssh's own choice */
	char name[MACHINE_NAME_LIMIT + 1]; /* that the text gives the machine, or "" */
};

/* -A: ssh://[USER@]HOST, NAME@CID, @CID, CID, a libvirt domain or a host, each with any :PORT. */
MUST_CHECK int address_parse_agent(struct address *address, const char *text);

/* -N: HOST:PORT, or a PORT of this machine. -V: CID:PORT, or a PORT of our host. */
MUST_CHECK int address_parse_listener(struct address *address, const char *text,
				      enum transport transport);
