// SPDX-License-Identifier: LGPL-2.1-or-later
/* clocks --live: runs an instance on every clock that the kernel has, and tries each one out. */
#pragma once

#include "ask/clocks/clock_summary.h"
#include "capture/observer.h"
#include "setup/plan.h"

struct clock_trial {
	const char *instance;
	/* Each is 0 if it could not be measured. */
	uint64_t cost_ns;	 /* of writing one small event, without the system call */
	double resolution_ns;	 /* the step of which all gaps between events were multiples */
	uint64_t event_count;	 /* written one after another, from CPU to CPU */
	uint64_t backward_steps; /* how many of those got an earlier time than the one before */
	const struct clock_summary *summary;
};

/* Starts as zeroes, and must last as long as the recording. */
struct clock_survey {
	ARRAY(struct clock_trial) trials;
	const struct clock_trial *recommended;
	struct buffer advice; /* sentences, a line each */
};

/* Adds the instances to @plan. The trials run as soon as the recording has started. */
MUST_CHECK int clock_survey_plan(struct clock_survey *survey, struct plan *plan,
				 struct observer *observer);

/* Reads the trials' events from the recorded @timeline, and gives its advice. */
MUST_CHECK int clock_survey_read(struct clock_survey *survey, struct timeline *timeline,
				 const struct clock_summaries *summaries);

/* Picks a clock from the figures, and says why, and when another is better. */
MUST_CHECK int clock_survey_advise(struct clock_survey *survey);

void clock_survey_free(struct clock_survey *survey);
