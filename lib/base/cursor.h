// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads untrusted bytes. Reading past the end gives zeroes and empty strings and is remembered,
 * so a parser reads a whole structure and then looks at ->overrun once.
 */
#pragma once

#include "base/endian.h"

struct cursor {
	struct span bytes;
	size_t at;
	bool big_endian;
	bool overrun;
};

static inline struct cursor cursor_over(struct span bytes, bool big_endian)
{
	return (struct cursor){ .bytes = bytes, .big_endian = big_endian };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->bytes.size - cursor->at;
}

struct span cursor_span(struct cursor *cursor, uint64_t size);
uint64_t cursor_uint(struct cursor *cursor, size_t size);
const char *cursor_string(struct cursor *cursor);

/* Reads a 32-bit count, and overruns at once unless that many items of @item_size can follow. */
uint32_t cursor_count(struct cursor *cursor, size_t item_size);
