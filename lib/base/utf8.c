// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/utf8.h"

size_t utf8_sequence_length(struct span text)
{
	static const uint32_t shortest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = __builtin_clz(~((uint32_t)text.data[0] << 24));

	if (length == 0)
		return 1;
	if (length == 1 || length > MIN(text.size, 4))
		return 0;
	uint32_t point = text.data[0] & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if ((text.data[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (text.data[i] & 0x3f);
	}
	bool surrogate = point >= 0xd800 && point <= 0xdfff;

	return point >= shortest[length] && point <= 0x10ffff && !surrogate ? length : 0;
}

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
