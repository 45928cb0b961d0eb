// SPDX-License-Identifier: LGPL-2.1-or-later
/* The frame of our extension, and the checksums in it. For the reader and the writer only. */
#pragma once

#include "file/reader.h"

#define TAIL_VERSION 1
#define TAIL_START_SIZE 14

/* Appends the tail to @option, which holds the standard fields of the option that carries it. */
MUST_CHECK int tail_encode(struct buffer *option, const struct trace_header *header,
			   const struct trace_instance *instance,
			   const uint32_t section_checksums[SECTION_COUNT]);

/* The same, around nested options that are already encoded. */
void tail_wrap(struct buffer *option, struct span nested);

/* The size of the tail whose first TAIL_START_SIZE bytes these are, or 0 if they are not. */
uint64_t tail_size(struct span start, bool big_endian);

/* Takes the nested options from what follows @standard_size bytes of @option, if that is a tail. */
MUST_CHECK int tail_decode(struct trace_instance *instance, struct span option,
			   size_t standard_size, bool big_endian);

/* Once the whole header is read: checks it, and moves the other checksums to where they apply. */
void tails_apply_checksums(struct trace_file *file);
