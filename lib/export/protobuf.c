// SPDX-License-Identifier: LGPL-2.1-or-later
#include "export/protobuf.h"

#include "base/utf8.h"

#define VARINT_SIZE_LIMIT 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_LENGTH = 2,
};

static size_t encode_varint(uint8_t *to, uint64_t value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		to[size++] = (uint8_t)value | 0x80;
	to[size] = (uint8_t)value;
	return size + 1;
}

static void add_varint(struct buffer *out, uint64_t value)
{
	uint8_t *to = buffer_reserve(out, VARINT_SIZE_LIMIT);

	if (to)
		out->size += encode_varint(to, value);
}

void proto_add_integer(struct buffer *out, unsigned number, uint64_t value)
{
	add_varint(out, number << 3 | WIRE_VARINT);
	add_varint(out, value);
}

void proto_add_string(struct buffer *out, unsigned number, struct span text)
{
	size_t start = proto_begin(out, number);

	utf8_add_text(out, text);
	proto_end(out, start);
}

/* Most messages are short, so one byte is left for the length and a longer one is moved along. */
size_t proto_begin(struct buffer *out, unsigned number)
{
	add_varint(out, number << 3 | WIRE_LENGTH);
	buffer_add_char(out, 0);
	return out->size;
}

void proto_end(struct buffer *out, size_t start)
{
	uint8_t length[VARINT_SIZE_LIMIT];
	size_t size = out->size - start, length_size = encode_varint(length, size);

	if (out->failed || !buffer_reserve(out, length_size))
		return;
	if (length_size > 1)
		memmove(out->data + start + length_size - 1, out->data + start, size);
	memcpy(out->data + start - 1, length, length_size);
	out->size += length_size - 1;
}
