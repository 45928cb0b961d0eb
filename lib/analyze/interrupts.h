// SPDX-License-Identifier: LGPL-2.1-or-later
/* The entries and exits of interrupt handlers of every kind, as one stream. */
#pragma once

#include "analyze/analysis.h"

struct interrupt {
	bool entering, soft;
	uint64_t key;	  /* the same at a handler's entry and exit */
	const char *name; /* at an entry: "irq 25 virtio0", "softirq TIMER", "local_timer" */
};

struct interrupt_listener {
	struct analysis *analysis;
	int (*handle)(void *context, const struct event *event, struct interrupt interrupt);
	void *context;
};

/* @listener must outlive the pass. */
MUST_CHECK int interrupts_subscribe(struct interrupt_listener *listener);

bool interrupts_seen(const struct analysis *analysis);

/* "TIMER", or NULL. */
const char *softirq_name(uint64_t vector);

/* Whether it has those of the CPUs' own timers, or those between CPUs. */
bool interrupts_of_cpus_seen(const struct analysis *analysis);
