// SPDX-License-Identifier: LGPL-2.1-or-later
/* Takes one sample of one clock on the CPU where the thread is: the narrowest of a few brackets. */
#pragma once

#include "clock/calibration.h"
#include "clock/host_clocks.h"
#include "clock/marker.h"

/* adjtimex allows 500 ppm of frequency, and adjtime slews by 500 more. */
#define NTP_WANDER_PPB 1000000

struct probe {
	struct clock_traits traits;
	const struct host_clocks *host;
	const struct perf_conversion *perf;
	struct marker_clock marker;
};

/* How @clock is best read on this machine, and how well it keeps to its line. */
struct clock_traits probe_traits(enum clock_id clock, const struct host_clocks *host,
				 const struct perf_conversion *perf, bool by_marker);

/* -EAGAIN if the sample was spoiled, as when the CPU went offline. */
MUST_CHECK int probe_sample(struct probe *probe, unsigned cpu, struct clock_sample *sample);
