// SPDX-License-Identifier: LGPL-2.1-or-later
#include "render/time_column.h"

void add_time(struct buffer *out, uint64_t time, bool in_seconds, bool nanoseconds)
{
	struct whole_seconds whole = {};
	uint8_t text[2 * DIGITS_ROOM];
	const uint8_t *start = in_seconds ? text + 1 : text; /* past the blank that parts columns */
	const uint8_t *end = in_seconds ? put_seconds(text, time, nanoseconds, &whole)
					: put_aligned(text, time, TICKS_WIDTH);

	buffer_add(out, start, end - start);
}
