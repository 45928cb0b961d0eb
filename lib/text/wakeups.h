// SPDX-License-Identifier: LGPL-2.1-or-later
/* report -w: the time from each wake-up to the switch that runs the task. */
#pragma once

#include "base/map.h"
#include "timeline/event.h"

struct latency_summary {
	uint64_t count, total;
	uint64_t least, least_at, most, most_at;
};

/* All zeroes is a fresh one. */
struct wakeups {
	struct map woken_at; /* by file and pid */
	struct map fields;   /* by event type */
	struct latency_summary all, real_time;
};

/* Appends " Latency: ..." if the event ends a wait. @time is the one that its line shows. */
MUST_CHECK int wakeups_observe(struct wakeups *wakeups, const struct event *event, uint64_t time,
			       struct buffer *out);
void wakeups_summarize(const struct wakeups *wakeups, struct buffer *out);
void wakeups_free(struct wakeups *wakeups);
