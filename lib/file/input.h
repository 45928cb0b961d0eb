// SPDX-License-Identifier: LGPL-2.1-or-later
/* A cursor over a file, for its header. The first failure sticks, and later reads give zeroes. */
#pragma once

#include "file/reader.h"

struct input {
	struct trace_file *file;
	uint64_t at;
	int status;
	struct buffer window;
	uint64_t window_offset;
};

void input_free(struct input *input);

#define AUTO_INPUT CLEANUP(input_free) struct input

/* What these return is valid until the next read. */
struct span input_span(struct input *input, uint64_t size);
const char *input_string(struct input *input);

uint64_t input_left(const struct input *input);
uint64_t input_uint(struct input *input, size_t size);
void input_skip(struct input *input, uint64_t size);

/* Returns 0, or fails with "cannot read @what" and the first failure. */
MUST_CHECK int input_check(const struct input *input, const char *what);
