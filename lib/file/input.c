// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/input.h"

#include "base/endian.h"

#define WINDOW_SIZE 16384
#define STRING_LIMIT 512

void input_free(struct input *input)
{
	buffer_free(&input->window);
}

uint64_t input_left(const struct input *input)
{
	return input->file->size - MIN(input->at, input->file->size);
}

static bool has_bytes(struct input *input, uint64_t size)
{
	if (!input->status && size > input_left(input))
		input->status = fail(
			EBADMSG, "the file ends at offset %" PRIu64 ", and is probably truncated",
			input->file->size);
	return !input->status;
}

static int move_window(struct input *input, size_t size)
{
	struct buffer *window = &input->window;

	window->size = 0;
	if (!buffer_reserve(window, MAX(size, WINDOW_SIZE)))
		return -ENOMEM;
	ssize_t got = trace_file_read(input->file, window->data, MAX(size, WINDOW_SIZE), input->at);

	if (got < (ssize_t)size)
		return got < 0 ? (int)got : fail(EBADMSG, "the file has shrunk");
	window->size = got;
	input->window_offset = input->at;
	return 0;
}

struct span input_span(struct input *input, uint64_t size)
{
	if (!input->status && size > OPTION_SIZE_LIMIT)
		input->status = fail(EBADMSG, "a size of %" PRIu64 " bytes is past the limit of %u",
				     size, OPTION_SIZE_LIMIT);
	if (!has_bytes(input, size) || !size)
		return span_of_string("");
	if (input->at < input->window_offset ||
	    input->at + size > input->window_offset + input->window.size)
		input->status = move_window(input, size);
	if (input->status)
		return span_of_string("");
	input->at += size;
	return (struct span){ input->window.data + (input->at - size - input->window_offset),
			      size };
}

const char *input_string(struct input *input)
{
	struct span ahead = input_span(input, MIN(input_left(input), STRING_LIMIT));
	size_t length = strnlen((const char *)ahead.data, ahead.size);

	input->at -= ahead.size;
	if (length == STRING_LIMIT)
		input->status = fail(EBADMSG, "a name is longer than the limit of %d bytes",
				     STRING_LIMIT - 1);
	return (const char *)input_span(input, length + 1).data;
}

uint64_t input_uint(struct input *input, size_t size)
{
	struct span bytes = input_span(input, size);

	return load_uint(bytes.data, bytes.size, input->file->header.big_endian);
}

void input_skip(struct input *input, uint64_t size)
{
	if (has_bytes(input, size))
		input->at += size;
}

int input_check(const struct input *input, const char *what)
{
	return input->status ? fail_within("cannot read %s", what) : 0;
}
