// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a trace says about each instance's clock: the data behind "ticktrace clocks". */
#pragma once

#include "timeline/timeline.h"

struct clock_step {
	uint64_t after; /* the clock's last sampled reading before it */
	int64_t size_ns;
};

/* One sample, for plots. Both times count from the first. */
struct clock_point {
	double elapsed_ns; /* on mono_raw */
	double gained_ns;  /* by the clock, on mono_raw */
	bool follows_step;
};

struct clock_summary {
	const struct track *track;
	const char *clock;
	const char *origin; /* the clock that it was recorded on, if it was converted since */
	const char *method; /* NULL if it was not sampled */
	uint64_t samples;
	double frequency_hz; /* 0 if it is unknown */
	struct tsc_scale scale;
	/*
	 * Against mono_raw, which nothing adjusts: at the first sample, and from there to the last.
	 */
	bool has_offset, has_drift;
	int64_t offset_ns;
	double drift_ppm;
	bool has_skew;
	uint64_t skew_ns;
	ARRAY(struct clock_step) steps;
	ARRAY(struct clock_point) history;
	uint64_t history_error_ns, history_bound_ns; /* at a point, and between two */
};

struct clock_summaries {
	const struct timeline *timeline;
	const char *timeline_name; /* NULL if the instances share no clock */
	ARRAY(struct clock_summary) instances;
};

MUST_CHECK int clock_summaries_make(struct clock_summaries *summaries,
				    const struct timeline *timeline);
void clock_summaries_free(struct clock_summaries *summaries);
