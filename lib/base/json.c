// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/json.h"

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

static uint8_t *escape(uint8_t *to, uint8_t byte)
{
	*to++ = '\\';
	if (byte == '"' || byte == '\\' || byte == '\n') {
		*to++ = byte == '\n' ? 'n' : byte;
		return to;
	}
	to = mempcpy(to, "u00", 3);
	*to++ = "0123456789abcdef"[byte >> 4];
	*to++ = "0123456789abcdef"[byte & 15];
	return to;
}

void json_add_string(struct buffer *out, struct span text)
{
	uint8_t *to = buffer_reserve(out, text.size * 6 + 2);

	if (!to)
		return;
	*to++ = '"';
	for (size_t at = 0; at < text.size;) {
		uint8_t byte = text.data[at];
		struct span left = { text.data + at, text.size - at };
		size_t length = 0;

		if (likely(byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\' &&
			   byte != '<'))
			*to++ = byte;
		else if (starts_with_c1_control(left))
			to = escape(to, text.data[++at]);
		else if (byte > 0x7f && (length = utf8_sequence_length(left)))
			to = mempcpy(to, text.data + at, length);
		else
			to = escape(to, byte);
		at += MAX(length, 1);
	}
	*to++ = '"';
	out->size = to - out->data;
}
