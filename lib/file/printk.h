// SPDX-License-Identifier: LGPL-2.1-or-later
/* The constant strings that events point at: trace_printk() formats and tracepoint strings. */
#pragma once

#include "base/array.h"

struct printk_string {
	uint64_t address;
	char *text; /* escapes are as the kernel lists them, but a final \n is dropped */
};

struct printk_strings {
	ARRAY(struct printk_string) all; /* by rising address */
};

/* From the text of printk_formats. */
MUST_CHECK int printk_strings_load(struct printk_strings *strings, struct span text);
void printk_strings_free(struct printk_strings *strings);

/* NULL if there is none at that address. */
const struct printk_string *printk_string_at(const struct printk_strings *strings,
					     uint64_t address);
