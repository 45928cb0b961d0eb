// SPDX-License-Identifier: LGPL-2.1-or-later
/* Picks events by trace-cmd's filter expressions and by the context that they happened in. */
#pragma once

#include "base/buffer.h"
#include "timeline/event.h"

#define EVERY_INPUT SIZE_MAX

struct filter_rule {
	const char *text; /* "sched_switch: prev_pid == 1" */
	bool negated;	  /* it hides what it matches */
	size_t input;	  /* the index of the only file that it is for, or EVERY_INPUT */
};

/* All zeroes lets everything through. */
struct filter_options {
	ARRAY(struct filter_rule) rules;
	/* Like one more rule that is not negated: events in these tasks, or about them. */
	ARRAY(int32_t) pids;
	ARRAY(const char *) task_names;
	bool no_hardirq, no_softirq;
};

static inline bool filter_is_needed(const struct filter_options *options)
{
	return options->rules.count || options->pids.count || options->task_names.count ||
	       options->no_hardirq || options->no_softirq;
}

/* The timeline's catalogs must be open. */
struct filter *filter_create(const struct filter_options *options, const struct timeline *timeline);
void filter_free(struct filter *filter);

/* Give it every event in order: a stack trace is shown with the event that it follows. */
bool filter_accepts(struct filter *filter, const struct event *event);

/* Appends a line for each event type that a rule covers, with the rule as it was understood. */
void filter_describe(const struct filter *filter, struct buffer *out);
