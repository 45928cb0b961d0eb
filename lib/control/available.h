// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the kernel has to offer. Each of these appends lines to @out. */
#pragma once

#include "tracefs/kernel.h"

/* Patterns are regular expressions that ignore case and match anywhere, or else globs. */
struct event_query {
	const char *pattern; /* for the system or the event, or "SYSTEM:EVENT"; NULL for all */
	bool format, print_format, filter, triggers;
};

MUST_CHECK int listing_events(const struct event_query *query, struct buffer *out);
MUST_CHECK int listing_functions(const char *pattern, bool prototypes, struct buffer *out);

MUST_CHECK int listing_systems(struct buffer *out);
MUST_CHECK int listing_tracers(struct buffer *out);
MUST_CHECK int listing_options(struct buffer *out);
MUST_CHECK int listing_instances(struct buffer *out);
MUST_CHECK int listing_clocks(struct buffer *out);

/* These ask nothing of the kernel. */
MUST_CHECK int listing_codecs(struct buffer *out);
MUST_CHECK int listing_plugins(struct buffer *out);
MUST_CHECK int listing_plugin_options(struct buffer *out);

/* Adds the name of each option, after "no" if it is off. */
MUST_CHECK int listing_read_options(const char *instance, struct names *into);
