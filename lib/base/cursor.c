// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/cursor.h"

static void overrun(struct cursor *cursor)
{
	cursor->overrun = true;
	cursor->at = cursor->bytes.size;
}

struct span cursor_span(struct cursor *cursor, uint64_t size)
{
	if (size > cursor_left(cursor))
		overrun(cursor);
	if (cursor->overrun || !size)
		return span_of_string("");
	cursor->at += size;
	return (struct span){ cursor->bytes.data + cursor->at - size, size };
}

uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	struct span bytes = cursor_span(cursor, size);

	return load_uint(bytes.data, bytes.size, cursor->big_endian);
}

const char *cursor_string(struct cursor *cursor)
{
	size_t left = cursor_left(cursor);
	size_t length = left ? strnlen((const char *)cursor->bytes.data + cursor->at, left) : 0;

	return (const char *)cursor_span(cursor, length + 1).data;
}

uint32_t cursor_count(struct cursor *cursor, size_t item_size)
{
	uint32_t count = cursor_uint(cursor, 4);

	if (count <= cursor_left(cursor) / item_size)
		return count;
	overrun(cursor);
	return 0;
}
