// SPDX-License-Identifier: LGPL-2.1-or-later
#include "export/utf8.h"

#include "base/json.h"

void utf8_add_text(struct buffer *out, struct span text)
{
	uint8_t *to = buffer_reserve(out, text.size * 2);

	if (!to)
		return;
	for (size_t at = 0; at < text.size;) {
		uint8_t byte = text.data[at];
		size_t length = byte < 0x80 ? 1
					    : utf8_sequence_length((struct span){ text.data + at,
										  text.size - at });

		if (length == 0) {
			*to++ = 0xc0 | byte >> 6;
			*to++ = 0x80 | (byte & 0x3f);
			at++;
		}
		while (length--)
			*to++ = text.data[at++];
	}
	out->size = to - out->data;
}
