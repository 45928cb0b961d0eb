// SPDX-License-Identifier: LGPL-2.1-or-later
#include "render/bitmap.h"

#include "base/digits.h"

static bool has_bit(struct bitmap bitmap, size_t bit)
{
	size_t at = bit / 8 ^ bitmap.swap;

	return bit < bitmap.bits && at < bitmap.bytes.size && bitmap.bytes.data[at] >> bit % 8 & 1;
}

static void add_digits(struct buffer *out, struct bitmap bitmap)
{
	for (size_t digit = howmany(bitmap.bits, 4); digit--;) {
		unsigned value = 0;

		for (unsigned bit = 0; bit < 4; bit++)
			value |= has_bit(bitmap, 4 * digit + bit) << bit;
		buffer_add_hex(out, value);
		if (digit && digit % 8 == 0)
			buffer_add_char(out, ',');
	}
}

void bitmap_add(struct buffer *out, struct bitmap bitmap, bool as_list)
{
	size_t start = out->size;

	if (!as_list)
		return add_digits(out, bitmap);
	for (size_t bit = 0; bit < bitmap.bits; bit++) {
		size_t first = bit;

		if (!has_bit(bitmap, bit))
			continue;
		while (has_bit(bitmap, bit + 1))
			bit++;
		buffer_add_text(out, out->size > start ? "," : "");
		buffer_add_decimal(out, first);
		if (bit > first)
			buffer_printf(out, "-%zu", bit);
	}
}
