// SPDX-License-Identifier: LGPL-2.1-or-later
/* Takes tracing back to its idle state. */
#pragma once

#include "control/targets.h"
#include "tracefs/dynamic_events.h"

/* What is to become of the buffers that one -B, -a or -t names. */
struct reset_step {
	const char *instance; /* "" for the top level, NULL for every instance */
	int64_t size_kb;      /* for each CPU; 0 leaves it */
	bool remove;
};

struct reset_plan {
	struct targets targets;
	ARRAY(struct reset_step) steps;
	unsigned kept_kinds; /* DYNAMIC_BIT()s: these events outlive a reset of the top level */
};

void reset_plan_free(struct reset_plan *plan);

/*
 * Changes nothing if an instance is missing or being recorded. After that it carries on past what
 * the kernel refuses, and fails at the end.
 */
MUST_CHECK int reset_run(const struct reset_plan *plan);
