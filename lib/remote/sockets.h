// SPDX-License-Identifier: LGPL-2.1-or-later
/* TCP, UDP and vsock sockets. All are non-blocking, and give up on a peer that has gone. */
#pragma once

#include <sys/socket.h>

#include "remote/address.h"
#include "remote/channel.h"

struct endpoint {
	struct sockaddr_storage storage;
};

struct endpoints {
	ARRAY(struct endpoint) all;
};

void endpoints_free(struct endpoints *endpoints);

#define AUTO_ENDPOINTS CLEANUP(endpoints_free) struct endpoints

/* Adds every address of @host. */
MUST_CHECK int endpoints_resolve(struct endpoints *endpoints, const char *host);

struct endpoint endpoint_of_cid(uint32_t cid);

/* The two ends of a connection. An IPv4 peer of an IPv6 socket is given as IPv4. */
struct endpoint socket_own_end(int fd);
struct endpoint socket_far_end(int fd);

static inline bool endpoint_is_vsock(const struct endpoint *endpoint)
{
	return endpoint->storage.ss_family == AF_VSOCK;
}

/* By number: no name is ever looked up. */
bool endpoint_has_host(const struct endpoint *a, const struct endpoint *b);

/* "192.0.2.1:823", or for vsock "V3:823". */
struct endpoint_text {
	char text[96];
};

struct endpoint_text endpoint_text(const struct endpoint *endpoint);

/* These return a socket. Those that wait take their time limit and ->cancel_fd from @limits. */
MUST_CHECK int socket_listen(struct endpoint at, uint32_t port, int type);
MUST_CHECK int socket_accept(int listener, int64_t timeout_ns);
MUST_CHECK int socket_connect(const struct address *address, const struct channel *limits);

/*
 * trace-cmd opens more connections beside the one that controls a recording. These make them, to
 * and from the machine at the far end of @control only.
 */
MUST_CHECK int socket_listen_beside(const struct channel *control, int type, uint32_t *port);
MUST_CHECK int socket_accept_beside(const struct channel *control, int listener);
MUST_CHECK int socket_connect_beside(const struct channel *control, int type, uint32_t port);

/* Waits for @events, and fails as the functions above do. */
MUST_CHECK int socket_await(int fd, short events, int64_t patience_ns, int cancel_fd);
