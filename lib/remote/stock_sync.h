// SPDX-License-Identifier: LGPL-2.1-or-later
/* trace-cmd's ways of comparing clocks, in both parts: the leader asks, and the follower obeys. */
#pragma once

#include "remote/channel.h"
#include "remote/kvm.h"

/* The clock that one side answers with. */
struct sync_clock {
	enum clock_id id;
	const char *instance; /* that is on it, for a clock which only the kernel can read */
};

uint64_t sync_clock_read(const struct sync_clock *clock, uint32_t cpu);

/* The follower's clock read @time while the leader's was from @earliest to @latest. */
struct sync_result {
	uint64_t time, earliest, latest;
	struct cycle_bracket cycles; /* the same on the leader's TSC */
};

struct sync_leader {
	struct channel *channel;
	struct sync_clock clock;
	int (*after_probe)(void *context); /* optional */
	void *context;
};

/* One exchange of `ptp` with the follower's @cpu. Returns 1, or 0 if its answer fits no probe. */
MUST_CHECK int sync_lead(const struct sync_leader *leader, uint32_t cpu,
			 struct sync_result *result);

/* The same by `kvm`, which is far quicker, for a follower on its TSC. The times are cycles. */
MUST_CHECK int sync_lead_kvm(struct channel *channel, uint32_t cpu, struct sync_result *result);
MUST_CHECK int sync_stop_follower(struct channel *channel);

struct sync_follower {
	struct channel *channel;
	const char *protocol; /* "ptp" or "kvm" */
	struct sync_clock clock;
	/* Optional, after each exchange of `ptp`. The near clock is ours, and the far the leader's.
	 */
	int (*measured)(const struct link_bracket *bracket, void *context);
	void *context;
};

/* Returns when the leader says so. */
MUST_CHECK int sync_follow(const struct sync_follower *follower);
