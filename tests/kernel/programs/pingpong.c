// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Ground truth for two machines: numbered messages, with a marker before each is sent and after it
 * has arrived. Round N writes "ping N 0" and "ping N 3" on one side, and "ping N 1" and "ping N 2"
 * on the other, and they happen in the order of that last digit.
 *
 *   pingpong serve ADDRESS INSTANCE...        answers one peer
 *   pingpong ping ADDRESS COUNT GAP_US INSTANCE...
 *
 * An ADDRESS is one of IPv4, or @CID. The instances are used in turn, and "top" is the top level.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/vm_sockets.h>

#define PORT 7007
#define ROUNDS_PER_CPU 20
#define INSTANCE_LIMIT 8

union address {
	struct sockaddr any;
	struct sockaddr_in internet;
	struct sockaddr_vm vsock;
};

static int markers[INSTANCE_LIMIT], marker_count;

static void open_markers(char **names)
{
	char path[256];

	for (; *names && marker_count < INSTANCE_LIMIT; names++) {
		snprintf(path, sizeof(path), "/sys/kernel/tracing/%s%s/trace_marker",
			 strcmp(*names, "top") ? "instances/" : "",
			 strcmp(*names, "top") ? *names : "");
		markers[marker_count] = open(path, O_WRONLY);
		if (markers[marker_count++] < 0)
			err(1, "%s", path);
	}
	if (!marker_count)
		errx(2, "name an instance");
}

static void mark(int round, int step)
{
	if (dprintf(markers[round % marker_count], "ping %d %d\n", round, step) < 0)
		err(1, "write a marker");
}

static void change_cpu(int round)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(round / ROUNDS_PER_CPU % sysconf(_SC_NPROCESSORS_ONLN), &one);
	if (round % ROUNDS_PER_CPU == 0)
		sched_setaffinity(0, sizeof(one), &one);
}

static int open_socket(const char *text, union address *address)
{
	if (text[0] == '@')
		address->vsock = (struct sockaddr_vm){ .svm_family = AF_VSOCK,
						       .svm_cid = strtoul(text + 1, NULL, 10),
						       .svm_port = PORT };
	else
		address->internet = (struct sockaddr_in){ .sin_family = AF_INET,
							  .sin_addr.s_addr = inet_addr(text),
							  .sin_port = htons(PORT) };
	int fd = socket(address->any.sa_family, SOCK_STREAM, 0);

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return fd;
}

/* The instances may not be there until the first message has come. */
static void serve(const char *text, char **instances)
{
	union address address;
	int listener = open_socket(text, &address), round;

	if (bind(listener, &address.any, sizeof(address)) || listen(listener, 1))
		err(1, "listen");
	if (daemon(1, 1))
		err(1, "go into the background");
	int peer = accept(listener, NULL, NULL);

	close(listener);
	open_markers(instances);
	while (recv(peer, &round, sizeof(round), MSG_WAITALL) == sizeof(round)) {
		mark(round, 1);
		change_cpu(round);
		mark(round, 2);
		send(peer, &round, sizeof(round), 0);
	}
}

static void ping(const char *text, long count, long gap_us, char **instances)
{
	union address address;
	int peer = open_socket(text, &address), echo;

	open_markers(instances);
	if (connect(peer, &address.any, sizeof(address)))
		err(1, "connect");
	for (int round = 0; round < count; round++) {
		change_cpu(round);
		mark(round, 0);
		if (send(peer, &round, sizeof(round), 0) < 0 ||
		    recv(peer, &echo, sizeof(echo), MSG_WAITALL) != sizeof(echo))
			errx(1, "the other side has gone");
		mark(round, 3);
		usleep(gap_us);
	}
}

int main(int argc, char **argv)
{
	if (argc > 3 && !strcmp(argv[1], "serve"))
		serve(argv[2], argv + 3);
	else if (argc > 5 && !strcmp(argv[1], "ping"))
		ping(argv[2], strtol(argv[3], NULL, 10), strtol(argv[4], NULL, 10), argv + 5);
	else
		errx(2, "see the comment in pingpong.c");
	return 0;
}
