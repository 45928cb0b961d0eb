// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/raw_clock.h"

#include <pthread.h>

#include "base/log.h"
#include "base/monotonic.h"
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
