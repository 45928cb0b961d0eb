// SPDX-License-Identifier: LGPL-2.1-or-later
/* What each question records when it is not given a file. */
#pragma once

#include "ask/latency/latency.h"
#include "capture/observer.h"
#include "setup/plan.h"

/* Starts as zeroes, and must last as long as the recording. */
struct question_plan {
	/* The user's wishes: */
	ARRAY(pid_t) pids;
	bool only_command;
	const char *clock;
	int64_t buffer_kb;
	/* Filled in here: */
	struct plan *plan;
	struct plan_instance *instance;
	ARRAY(pid_t) followed; /* every thread and descendant of ->pids, and then the command */
	bool names_devices;
};

/* Adds a private instance to @plan, whose command is already set. One of the calls below follows.
 */
int question_plan_begin(struct question_plan *question, struct plan *plan,
			struct observer *observer, const char *purpose);

int question_plan_latency(struct question_plan *question, const struct latency_options *options);
int question_plan_wall(struct question_plan *question, bool user_stacks);
int question_plan_cpus(struct question_plan *question);

void question_plan_free(struct question_plan *question);
