// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which clock a timeline is on, and what its reader should be told about it. */
#pragma once

#include "timeline/timeline.h"

/* Sets the timeline's clock, and each track's ->converted, ->in_ns and ->bound_ns. */
MUST_CHECK int timeline_choose_clock(struct timeline *timeline,
				     const struct timeline_options *options);

/* Whether its files are known to come from more than one boot. */
bool timeline_spans_boots(const struct timeline *timeline);

/* Whether trace-cmd gave every instance of @file one label, though their statistics disagree. */
bool file_is_mislabelled(const struct trace_file *file);

/* Says, once each, what may make the order untrue. */
void timeline_warn(const struct timeline *timeline);
