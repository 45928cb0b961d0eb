// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What a guest's CPUs did on their host. A vCPU is a thread there. While that thread is runnable
 * and another task has the host's CPU, the time is stolen from the guest.
 */
#pragma once

#include "analyze/pass.h"

struct thief {
	int32_t pid; /* on the host */
	uint64_t time;
};

struct vcpu_time {
	struct analysis *host, *guest;
	uint32_t cpu;
	int32_t thread;
	uint64_t running, stolen, asleep;
	ARRAY(struct thief) thieves; /* most time first, once the pass has ended */
	/* The present: */
	struct task *guest_task;
	bool is_waiting;
	uint32_t host_cpu; /* that it waits for */
	uint64_t since;
};

/* All zeroes is an empty one. */
struct steal {
	ARRAY(struct vcpu_time) vcpus;
	struct map running; /* the pid on each CPU of each machine */
};

/* Before the pass: finds the guests whose hosts are in it too. */
MUST_CHECK int steal_init(struct steal *steal, struct pass *pass);

/* For each machine, after sched_events_subscribe(). */
MUST_CHECK int steal_subscribe(struct steal *steal, struct analysis *analysis);

/* After the pass. It keeps only the vCPUs of which the host's trace tells. */
MUST_CHECK int steal_finish(struct steal *steal);
void steal_free(struct steal *steal);

/* These add nothing, and an empty array "vcpus", if there is none. */
void steal_print(const struct steal *steal, struct buffer *out);
void steal_add_json(const struct steal *steal, struct json *json);
