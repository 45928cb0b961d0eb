// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * One conversion of a print format, such as %08lx or %pI4: reading it, and writing a value by it.
 */
#pragma once

#include "base/buffer.h"

#define WIDTH_LIMIT 4096
#define NO_PRECISION (-1)

struct specifier {
	char letter; /* one of "cdopsuxX" */
	bool left, zero, alternate, plus, space;
	bool width_is_argument, precision_is_argument;
	int longs; /* -2 for hh, up to 2 for ll */
	int width, precision;
	char extension[8]; /* the letters after %p */
};

/*
 * Appends the text before the next conversion to @literal. Returns 1 with
 * that conversion, 0 at the end of @format, or a failure.
 */
MUST_CHECK int specifier_next(struct span *format, struct buffer *literal,
			      struct specifier *conversion);

/* Whether it has no flag, width or precision. */
bool specifier_is_plain(const struct specifier *conversion);

/* How many bytes of a value it shows. For a 32-bit kernel, set ->longs from 1 to 0. */
static inline size_t specifier_size(const struct specifier *conversion)
{
	int longs = conversion->longs;

	return longs > 0 ? 8 : longs == 0 ? 4 : longs == -1 ? 2 : 1;
}

void specifier_add_number(struct buffer *out, const struct specifier *conversion, uint64_t value);
void specifier_add_text(struct buffer *out, const struct specifier *conversion, struct span text);

/* Whether it is a %p extension that prints bytes which a record can hold. */
bool specifier_takes_bytes(const struct specifier *conversion);

/* %pM, %pI4, %pI6, %pIS, %pU and %ph, with their variants. False if there are too few bytes. */
bool specifier_add_bytes(struct buffer *out, const struct specifier *conversion, struct span bytes,
			 bool big_endian);

/* Two digits a byte, with @separator (unless 0) between them. */
void add_hex_bytes(struct buffer *out, struct span bytes, char separator);
