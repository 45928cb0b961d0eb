// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/sockets.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>

#include <linux/vm_sockets.h>

#include "base/monotonic.h"

/* trace-cmd's, which firewalls have been opened for. */
#define FIRST_PORT 1500
#define LAST_PORT 6000
/* A ping waits behind no more than this. */
#define UNSENT_LIMIT (128 << 10)
#define DATAGRAM_ROOM (8 << 20)
#define RETRY_US 50000

#define AS(type, endpoint) ((struct sockaddr_##type *)&(endpoint)->storage)

void endpoints_free(struct endpoints *endpoints)
{
	array_free(&endpoints->all);
}

static struct endpoint unmapped(struct endpoint endpoint)
{
	const struct sockaddr_in6 six = *AS(in6, &endpoint);

	if (six.sin6_family != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&six.sin6_addr))
		return endpoint;
	endpoint = (struct endpoint){ .storage.ss_family = AF_INET };
	AS(in, &endpoint)->sin_port = six.sin6_port;
	memcpy(&AS(in, &endpoint)->sin_addr, six.sin6_addr.s6_addr + 12, sizeof(struct in_addr));
	return endpoint;
}

int endpoints_resolve(struct endpoints *endpoints, const char *host)
{
	struct addrinfo *found;

	use_built_in_databases();
	int status =
		getaddrinfo(host, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);

	if (status)
		return fail(EHOSTUNREACH, "cannot find the host %s: %s", host,
			    gai_strerror(status));
	for (const struct addrinfo *each = found; each && status == 0; each = each->ai_next) {
		struct endpoint endpoint = {};

		memcpy(&endpoint.storage, each->ai_addr, each->ai_addrlen);
		status = array_append(&endpoints->all, unmapped(endpoint));
	}
	freeaddrinfo(found);
	return status;
}

struct endpoint endpoint_of_cid(uint32_t cid)
{
	struct endpoint endpoint = { .storage.ss_family = AF_VSOCK };

	AS(vm, &endpoint)->svm_cid = cid;
	return endpoint;
}

struct endpoint socket_own_end(int fd)
{
	struct endpoint end = {};

	getsockname(fd, (struct sockaddr *)&end.storage, &(socklen_t){ sizeof(end.storage) });
	return unmapped(end);
}

struct endpoint socket_far_end(int fd)
{
	struct endpoint end = {};

	getpeername(fd, (struct sockaddr *)&end.storage, &(socklen_t){ sizeof(end.storage) });
	return unmapped(end);
}

bool endpoint_has_host(const struct endpoint *a, const struct endpoint *b)
{
	if (a->storage.ss_family != b->storage.ss_family)
		return false;
	if (endpoint_is_vsock(a))
		return AS(vm, a)->svm_cid == AS(vm, b)->svm_cid;
	if (a->storage.ss_family == AF_INET)
		return AS(in, a)->sin_addr.s_addr == AS(in, b)->sin_addr.s_addr;
	return a->storage.ss_family == AF_INET6 &&
	       IN6_ARE_ADDR_EQUAL(&AS(in6, a)->sin6_addr, &AS(in6, b)->sin6_addr);
}

/* sin_port and sin6_port lie in the same place. */
static uint32_t port_of(const struct endpoint *endpoint)
{
	return endpoint_is_vsock(endpoint) ? AS(vm, endpoint)->svm_port
					   : ntohs(AS(in, endpoint)->sin_port);
}

static socklen_t set_port(struct endpoint *endpoint, uint32_t port)
{
	if (endpoint_is_vsock(endpoint)) {
		AS(vm, endpoint)->svm_port = port;
		return sizeof(struct sockaddr_vm);
	}
	AS(in, endpoint)->sin_port = htons(port);
	return endpoint->storage.ss_family == AF_INET ? sizeof(struct sockaddr_in)
						      : sizeof(struct sockaddr_in6);
}

struct endpoint_text endpoint_text(const struct endpoint *endpoint)
{
	int family = endpoint->storage.ss_family;
	char host[INET6_ADDRSTRLEN] = "";
	struct endpoint_text result;

	if (family == AF_VSOCK)
		snprintf(host, sizeof(host), "V%d", (int)AS(vm, endpoint)->svm_cid);
	else if (family == AF_INET)
		inet_ntop(family, &AS(in, endpoint)->sin_addr, host, sizeof(host));
	else
		inet_ntop(family, &AS(in6, endpoint)->sin6_addr, host, sizeof(host));
	snprintf(result.text, sizeof(result.text), "%s:%u", host, port_of(endpoint));
	return result;
}

static void set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

/* trace-cmd sends no heartbeats, so the kernel is asked to. Other sockets refuse these. */
static void tune_tcp(int fd, int64_t timeout_ns)
{
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	set_option(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_LIMIT);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, 1);
	set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, 1);
	set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, (int)(timeout_ns / NS_PER_MS));
}

static int new_socket(const struct endpoint *endpoint, int type)
{
	int fd = socket(endpoint->storage.ss_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	return fd < 0 ? fail_errno("cannot create a %s",
				   endpoint_is_vsock(endpoint) ? "vsock socket" : "socket")
		      : fd;
}

static int close_and_fail(int fd)
{
	close(fd);
	return error_code();
}

int socket_listen(struct endpoint at, uint32_t port, int type)
{
	socklen_t size = set_port(&at, port);
	int fd = new_socket(&at, type);

	TRY(fd);
	if (type == SOCK_DGRAM) {
		set_option(fd, SOL_SOCKET, SO_RCVBUF, DATAGRAM_ROOM);
		set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, DATAGRAM_ROOM);
	} else {
		set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	}
	set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
	if (!bind(fd, (struct sockaddr *)&at.storage, size) &&
	    (type == SOCK_DGRAM || !listen(fd, SOMAXCONN)))
		return fd;
	error_set_errno("cannot listen on port %u", port);
	return close_and_fail(fd);
}

int socket_await(int fd, short events, int64_t patience_ns, int cancel_fd)
{
	struct pollfd waits[] = { { .fd = fd, .events = events },
				  { .fd = cancel_fd, .events = POLLIN } };

	TEMP_FAILURE_RETRY(poll(waits, ARRAY_SIZE(waits), (int)(MAX(patience_ns, 0) / NS_PER_MS)));
	if (waits[1].revents)
		return fail(EINTR, "we were told to stop");
	return waits[0].revents ? 0 : fail(ETIMEDOUT, "it has not answered in time");
}

int socket_accept(int listener, int64_t timeout_ns)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return fail_errno("cannot accept a connection");
	tune_tcp(fd, timeout_ns ?: DEFAULT_LINK_TIMEOUT_NS);
	return fd;
}

static int finish_connecting(int fd, const struct channel *limits)
{
	int refusal = errno;

	if (refusal == EINPROGRESS) {
		TRY(socket_await(fd, POLLOUT, limits->timeout_ns, limits->cancel_fd));
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &refusal, &(socklen_t){ sizeof(refusal) });
	}
	return refusal ? fail(refusal, "%s", strerror(refusal)) : 0;
}

static int connect_to(struct endpoint to, uint32_t port, int type, const struct channel *limits)
{
	socklen_t size = set_port(&to, port);
	int fd = new_socket(&to, type);

	TRY(fd);
	tune_tcp(fd, limits->timeout_ns);
	if (!connect(fd, (struct sockaddr *)&to.storage, size) || !finish_connecting(fd, limits))
		return fd;
	error_prefix("cannot connect to %s", endpoint_text(&to).text);
	return close_and_fail(fd);
}

int socket_connect(const struct address *address, const struct channel *limits)
{
	AUTO_ENDPOINTS candidates = {};
	int fd = -ENOENT;

	TRY(address->transport == OVER_VSOCK
		    ? array_append(&candidates.all, endpoint_of_cid(address->cid))
		    : endpoints_resolve(&candidates, address->host));
	array_for_each(candidate, &candidates.all) {
		if (fd < 0)
			fd = connect_to(*candidate, address->port, SOCK_STREAM, limits);
	}
	return fd;
}

int socket_listen_beside(const struct channel *control, int type, uint32_t *port)
{
	struct endpoint own = socket_own_end(control->in);
	int fd = -EADDRINUSE;

	if (endpoint_is_vsock(&own))
		own = endpoint_of_cid(VMADDR_CID_ANY);
	for (uint32_t next = MAX(*port + 1, FIRST_PORT); fd == -EADDRINUSE && next <= LAST_PORT;
	     next++)
		fd = socket_listen(own, *port = next, type);
	return fd == -EADDRINUSE
		       ? fail(EADDRINUSE, "no port from %d to %d is free", FIRST_PORT, LAST_PORT)
		       : fd;
}

int socket_accept_beside(const struct channel *control, int listener)
{
	struct endpoint expected = socket_far_end(control->in);

	for (int64_t until = monotonic_ns() + control->timeout_ns; monotonic_ns() < until;) {
		TRY(socket_await(listener, POLLIN, until - monotonic_ns(), control->cancel_fd));
		int fd = socket_accept(listener, control->timeout_ns);
		struct endpoint peer = socket_far_end(fd);

		if (fd >= 0 && endpoint_has_host(&peer, &expected))
			return fd;
		close_variable(&fd);
	}
	return fail(ETIMEDOUT, "it has not connected in time");
}

/* trace-cmd may name a port before it listens there. */
int socket_connect_beside(const struct channel *control, int type, uint32_t port)
{
	struct endpoint peer = socket_far_end(control->in);
	int64_t until = monotonic_ns() + control->timeout_ns;

	if (!endpoint_is_vsock(&peer) && port > UINT16_MAX)
		return fail(EPROTO, "it names the port %u, which cannot be", port);
	for (;; usleep(RETRY_US)) {
		int fd = connect_to(peer, port, type, control);

		if ((fd != -ECONNREFUSED && fd != -ECONNRESET) || monotonic_ns() > until)
			return fd;
	}
}
