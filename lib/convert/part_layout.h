// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which instances the parts of a split have, and under which names. */
#pragma once

#include "file/reader.h"

struct kept_instance {
	const char *name;     /* "" is the top level */
	const char *new_name; /* NULL keeps it */
};

/* An empty list keeps them all. */
struct kept_instances {
	ARRAY(struct kept_instance) list;
};

#define NO_INSTANCE SIZE_MAX

struct part_layout {
	struct trace_header header;
	ARRAY(size_t) origins; /* for each instance, its index in the input, or NO_INSTANCE */
};

MUST_CHECK int part_layout_init(struct part_layout *layout, const struct trace_file *input,
				const struct kept_instances *kept);
void part_layout_free(struct part_layout *layout);
