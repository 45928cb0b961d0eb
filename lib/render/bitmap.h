// SPDX-License-Identifier: LGPL-2.1-or-later
/* The kernel's bitmaps, which are arrays of longs with the lowest first. */
#pragma once

#include "base/buffer.h"
#include "file/catalog.h"

struct bitmap {
	struct span bytes;
	size_t bits;
	size_t swap; /* what turns a byte's number into its place */
};

static inline struct bitmap bitmap_of(struct span bytes, size_t bits, const struct catalog *catalog)
{
	return (struct bitmap){ .bytes = bytes,
				.bits = MIN(bits, 8 * bytes.size),
				.swap = catalog->big_endian ? catalog->long_size - 1U : 0 };
}

/* As %*pb prints it, "00000000,0000000b", or else as %*pbl does, "0-1,3". */
void bitmap_add(struct buffer *out, struct bitmap bitmap, bool as_list);
