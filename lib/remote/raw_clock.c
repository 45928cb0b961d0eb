// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/raw_clock.h"

#include <pthread.h>
#include <sys/socket.h>

#include "base/log.h"
#include "base/monotonic.h"
#include "clock/gap.h"
#include "clock/host_clocks.h"

static struct host_clocks host;

static void describe_host(void)
{
	if (host_describe(&host) < 0)
		log_warning("%s", error_message());
}

int64_t namespace_offset_of(clockid_t clock)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, describe_host);
	return clock == CLOCK_BOOTTIME ? host.boottime_offset
	       : clock == CLOCK_TAI    ? 0
				       : host.monotonic_offset;
}

uint64_t raw_clock_least(void)
{
	int64_t offset = namespace_offset_of(CLOCK_MONOTONIC_RAW);

	return clock_ns(CLOCK_MONOTONIC_RAW) - offset - host.resolution_ns;
}

uint64_t raw_clock_most(void)
{
	uint64_t least = raw_clock_least();

	return least + UINT64_C(2) * host.resolution_ns;
}

void arrival_stamps_enable(int fd)
{
	setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &(int){ 1 }, sizeof(int));
}

/* On the wall clock, or 0. */
static int64_t stamp_of(const struct msghdr *message)
{
	const struct cmsghdr *control = CMSG_FIRSTHDR(message);
	struct timespec stamp;

	if (!control || control->cmsg_level != SOL_SOCKET ||
	    control->cmsg_type != SCM_TIMESTAMPNS || control->cmsg_len != CMSG_LEN(sizeof(stamp)))
		return 0;
	memcpy(&stamp, CMSG_DATA(control), sizeof(stamp));
	return stamp.tv_sec * NS_PER_SEC + stamp.tv_nsec;
}

/* The raw time that has surely passed since @stamp. It is none if the wall clock may have been set.
 */
static int64_t age_of(int64_t stamp, struct arrival_clock *clock)
{
	struct arrival_clock before = *clock;

	clock->wall_time = clock_ns(CLOCK_REALTIME);
	clock->wall_offset = clock_ns(CLOCK_REALTIME_COARSE) - clock_ns(CLOCK_MONOTONIC_COARSE);
	if (clock->wall_offset != before.wall_offset || stamp < before.wall_time ||
	    stamp > clock->wall_time)
		return 0;
	return (int64_t)((clock->wall_time - stamp) / (1 + KERNEL_WANDER));
}

ssize_t read_with_arrival(int fd, void *into, size_t size, struct arrival_clock *clock,
			  uint64_t *arrival)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
	struct msghdr message = { .msg_iov = &(struct iovec){ into, size },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	ssize_t got = recvmsg(fd, &message, 0);

	if (got < 0 && errno == ENOTSOCK) {
		message.msg_controllen = 0;
		got = read(fd, into, size);
	}
	if (got > 0) {
		int64_t age = age_of(stamp_of(&message), clock);

		*arrival = raw_clock_most() - age;
	}
	return got;
}
