// SPDX-License-Identifier: LGPL-2.1-or-later
#include "present/json.h"

#include "base/utf8.h"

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

void json_real(struct json *json, const char *key, const char *format, double value)
{
	json_begin_value(json, key);
	buffer_printf(json->out, format, value);
}

void json_encode_key(struct buffer *out, const char *key)
{
	json_add_string(out, span_of_string(key));
	buffer_add_char(out, ':');
}
