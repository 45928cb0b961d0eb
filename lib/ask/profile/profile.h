// SPDX-License-Identifier: LGPL-2.1-or-later
/* trace-cmd's profile: for each task, the time between paired events and the counts of the rest. */
#pragma once

#include "analyze/pass.h"

/* All zeroes is plain --profile. */
struct profile_options {
	ARRAY(const char *) hooks; /* -H; those stored in the files are added */
	bool global_interrupts;	   /* -G */
	bool by_comm;
};

struct profile;

/* @scan and @options must outlive it. */
struct profile *profile_open(struct scan *scan, const struct profile_options *options);
void profile_close(struct profile *profile);

/* Give it every event of interest, in order. */
MUST_CHECK int profile_add(struct profile *profile, const struct event *event);

/* Appends the profile's text, and logs what lost events do to it. Call it once. */
MUST_CHECK int profile_print(struct profile *profile, struct buffer *out);

/* All of that for every event that @scan gives: report --profile, after its cpus= line. */
MUST_CHECK int profile_scan(struct scan *scan, const struct profile_options *options,
			    struct buffer *out);
