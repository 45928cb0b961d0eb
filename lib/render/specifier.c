// SPDX-License-Identifier: LGPL-2.1-or-later
#include "render/specifier.h"

#include "base/digits.h"
#include "base/span.h"
#include "file/format.h"

static bool starts_with_any(struct span text, const char *set)
{
	return text.size && text.data[0] && strchr(set, text.data[0]);
}

static bool skip_any(struct span *text, const char *set)
{
	if (!starts_with_any(*text, set))
		return false;
	*text = span_from(*text, 1);
	return true;
}

static void read_literal(struct span *format, struct buffer *literal)
{
	while (format->size) {
		if (span_skip(format, "%%")) {
			buffer_add_char(literal, '%');
			continue;
		}
		if (format->data[0] == '%')
			return;
		buffer_add_char(literal, (char)format->data[0]);
		*format = span_from(*format, 1);
	}
}

static int read_width(struct span *format, int *width, bool *is_argument)
{
	uint64_t value = 0;

	*is_argument = span_skip(format, "*");
	if (!*is_argument)
		span_skip_number(format, 10, &value);
	*width = (int)value;
	return value <= WIDTH_LIMIT ? 0 : fail(E2BIG, "a width is over %d", WIDTH_LIMIT);
}

static int read_modifiers(struct span *format, struct specifier *conversion)
{
	for (; starts_with_any(*format, "-0#+ "); *format = span_from(*format, 1)) {
		conversion->left |= format->data[0] == '-';
		conversion->zero |= format->data[0] == '0';
		conversion->alternate |= format->data[0] == '#';
		conversion->plus |= format->data[0] == '+';
		conversion->space |= format->data[0] == ' ';
	}
	TRY(read_width(format, &conversion->width, &conversion->width_is_argument));
	if (span_skip(format, "."))
		TRY(read_width(format, &conversion->precision, &conversion->precision_is_argument));
	if (span_skip(format, "ll") || span_skip(format, "L"))
		conversion->longs = 2;
	else if (skip_any(format, "lzZt"))
		conversion->longs = 1;
	else if (span_skip(format, "h"))
		conversion->longs = span_skip(format, "h") ? -2 : -1;
	if (starts_with_any(*format, "-#+*.0123456789hlLzZ") ||
	    (conversion->longs && starts_with_any(*format, "sc")))
		return fail(EINVAL, "a conversion is malformed");
	return 0;
}

int specifier_next(struct span *format, struct buffer *literal, struct specifier *conversion)
{
	for (;;) {
		*conversion = (struct specifier){ .precision = NO_PRECISION };
		read_literal(format, literal);
		if (!span_skip(format, "%"))
			return 0;
		TRY(read_modifiers(format, conversion));
		if (starts_with_any(*format, "cdiopsuxX"))
			break;
		if (format->size)
			buffer_printf(literal, ">%c<", format->data[0]);
		*format = span_from(*format, 1);
	}
	char letter = (char)format->data[0];

	conversion->letter = (char)(letter == 'i' ? 'd' : letter);
	*format = span_from(*format, 1);
	/* The kernel takes every letter and digit after %p as part of the conversion. */
	for (size_t i = 0; letter == 'p' && format->size && isalnum(format->data[0]); i++) {
		if (i < sizeof(conversion->extension) - 1)
			conversion->extension[i] = (char)format->data[0];
		*format = span_from(*format, 1);
	}
	return 1;
}

bool specifier_is_plain(const struct specifier *conversion)
{
	return !conversion->alternate && !conversion->plus && !conversion->space &&
	       !conversion->width && conversion->precision == NO_PRECISION &&
	       !conversion->width_is_argument;
}

static size_t padding(const struct specifier *conversion, size_t used)
{
	return (size_t)conversion->width > used ? conversion->width - used : 0;
}

void specifier_add_text(struct buffer *out, const struct specifier *conversion, struct span text)
{
	if (conversion->precision != NO_PRECISION)
		text = span_first(text, conversion->precision);
	size_t spaces = padding(conversion, text.size);

	if (spaces && !conversion->left)
		buffer_fill(out, ' ', spaces);
	buffer_add(out, text.data, text.size);
	if (spaces && conversion->left)
		buffer_fill(out, ' ', spaces);
}

static size_t write_digits(uint8_t *digits, char letter, uint64_t value)
{
	if (letter == 'o') {
		size_t count = (66 - __builtin_clzll(value | 1)) / 3;

		for (size_t i = count; i-- > 0; value >>= 3)
			digits[i] = '0' + (value & 7);
		return count;
	}
	if (letter == 'd' || letter == 'u')
		return put_decimal(digits, value) - digits;
	size_t count = put_hex(digits, value) - digits;

	for (size_t i = 0; letter == 'X' && i < count; i++)
		digits[i] = toupper(digits[i]);
	return count;
}

/* Cuts @value to its size, takes its sign off, and returns what goes before the digits. */
static const char *take_prefix(const struct specifier *conversion, uint64_t *value)
{
	size_t size = specifier_size(conversion);
	int64_t with_sign = sign_extended(*value, size);

	*value &= UINT64_MAX >> (64 - 8 * size);
	if (conversion->letter == 'd' && with_sign < 0) {
		*value = -(uint64_t)with_sign;
		return "-";
	}
	if (conversion->letter == 'd')
		return conversion->plus ? "+" : conversion->space ? " " : "";
	if (!conversion->alternate || !*value)
		return "";
	return conversion->letter == 'x' ? "0x" : conversion->letter == 'X' ? "0X" : "";
}

void specifier_add_number(struct buffer *out, const struct specifier *conversion, uint64_t value)
{
	uint8_t digits[DIGITS_ROOM] = { value };

	if (conversion->letter == 'c') {
		specifier_add_text(out, conversion, (struct span){ digits, digits[0] != 0 });
		return;
	}
	const char *prefix = take_prefix(conversion, &value);
	size_t count = value || conversion->precision
			       ? write_digits(digits, conversion->letter, value)
			       : 0;
	size_t zeroes = conversion->precision > (int)count ? conversion->precision - count : 0;

	if (conversion->letter == 'o' && conversion->alternate && (value || !count))
		zeroes = MAX(zeroes, 1);
	size_t spaces = padding(conversion, strlen(prefix) + zeroes + count);

	if (conversion->zero && !conversion->left && conversion->precision == NO_PRECISION) {
		zeroes += spaces;
		spaces = 0;
	}
	if (spaces && !conversion->left)
		buffer_fill(out, ' ', spaces);
	buffer_add_text(out, prefix);
	if (zeroes)
		buffer_fill(out, '0', zeroes);
	buffer_add(out, digits, count);
	if (spaces && conversion->left)
		buffer_fill(out, ' ', spaces);
}
