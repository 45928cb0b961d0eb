// SPDX-License-Identifier: LGPL-2.1-or-later
/* The ends of a time window, as users type them. */
#pragma once

#include "timeline/timeline.h"

/* Opens the inputs to learn whether their timeline counts nanoseconds or a clock's own ticks. */
MUST_CHECK int window_counts_ns(const struct timeline_options *options, bool *in_ns);

/* Sets ->clock to mono, and *@in_ns, if the inputs can be put on it. */
MUST_CHECK int window_try_mono(struct timeline_options *options, bool *in_ns);

/* Seconds if the timeline is @in_ns, else a whole number of ticks. */
MUST_CHECK int window_parse_time(const char *text, bool in_ns, uint64_t *time);
