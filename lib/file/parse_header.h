// SPDX-License-Identifier: LGPL-2.1-or-later
/* The steps of reading a header, which the two versions share. For the reader only. */
#pragma once

#include "file/dat.h"
#include "file/input.h"

/* Each goes on from the end of the initial format. On failure, @input is where the damage is. */
MUST_CHECK int parse_v6(struct input *input);
MUST_CHECK int parse_v7(struct input *input);

/* Adds the instance whose data follows @offset, in a v7 file that was cut before its table. */
MUST_CHECK int parse_salvage(struct trace_file *file, uint64_t offset);

/* Keeps an option that needs no work, at file level. */
MUST_CHECK int parse_keep_option(struct trace_file *file, uint16_t id, struct span data);

/* Reads the tail of the option that ends at @input, if it has one. A broken tail is damage. */
void parse_tail(struct input *input, struct trace_instance *instance, struct span option,
		size_t standard_size);

MUST_CHECK int parse_add_cpu(struct trace_file *file, struct trace_instance *instance,
			     struct cpu_data data);
MUST_CHECK int parse_set_cpu_count(struct trace_file *file, uint64_t count);
MUST_CHECK int parse_set_clock(struct trace_instance *instance, const char *clock);
