// SPDX-License-Identifier: LGPL-2.1-or-later
/* Numbers, characters and strings. */
#include "render/expression.h"

static bool fits(uint64_t number, struct c_type type)
{
	return number >> (8 * type.size - 1) <= !type.is_signed;
}

/* The first of int, long and long long that holds it. Only a decimal passes over unsigned ones. */
static struct c_type type_of_number(uint64_t number, unsigned least_size, bool is_unsigned,
				    bool is_decimal)
{
	for (unsigned size = least_size; size <= 8; size *= 2) {
		struct c_type type = { .size = size, .is_signed = true };

		if (!is_unsigned && fits(number, type))
			return type;
		if ((is_unsigned || !is_decimal) && fits(number, c_unsigned(size)))
			return c_unsigned(size);
	}
	return c_unsigned(8);
}

const struct value *parse_number(struct parser *parser)
{
	struct span word = span_first(parser_word(parser), 80);
	const char *text = strndupa((const char *)word.data, word.size);
	bool is_binary = !strncasecmp(text, "0b", 2);
	char *suffix;
	uint64_t number = strtoull(text + (is_binary ? 2 : 0), &suffix, is_binary ? 2 : 0);

	if (suffix[strspn(suffix, "uUlL")])
		return parser_unexpected(parser);
	unsigned size = strcasestr(suffix, "ll") ? 8
			: strpbrk(suffix, "lL")	 ? parser->pool->catalog->long_size
						 : 4;

	return value_constant(parser->pool,
			      type_of_number(number, size, strpbrk(suffix, "uU"), text[0] != '0'),
			      number);
}

/* Takes what follows a backslash. */
static char take_escape(struct span *text)
{
	static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
	int c = text->data[0];
	const char *letter = c ? strchr(letters, c) : NULL;
	uint64_t number = 0;

	if (span_skip(text, "x"))
		return (char)(span_skip_number(text, 16, &number) ? number : 'x');
	if (c < '0' || c > '7') {
		*text = span_from(*text, 1);
		return (char)(letter ? meanings[letter - letters] : c);
	}
	for (int i = 0; i < 3 && text->size && text->data[0] >= '0' && text->data[0] <= '7'; i++) {
		number = 8 * number + text->data[0] - '0';
		*text = span_from(*text, 1);
	}
	return (char)number;
}

void add_unescaped(struct buffer *out, struct span text)
{
	while (text.size) {
		char c = (char)text.data[0];

		text = span_from(text, 1);
		buffer_add_char(out, (char)(c == '\\' && text.size ? take_escape(&text) : c));
	}
}

static int add_unquoted(struct parser *parser, struct buffer *out)
{
	struct span quoted = span_take_quoted(&parser->rest);

	if (quoted.size < 2 || quoted.data[quoted.size - 1] != quoted.data[0])
		return fail(EINVAL, "a string is not closed");
	add_unescaped(out, span_first(span_from(quoted, 1), quoted.size - 2));
	return out->size < STRING_LIMIT ? buffer_check(out) : fail(E2BIG, "a string is too long");
}

int parse_strings(struct parser *parser, struct buffer *text)
{
	if (parser_peek(parser) != '"')
		return parser_unexpected(parser) ? 0 : error_code();
	while (parser_peek(parser) == '"')
		TRY(add_unquoted(parser, text));
	return 0;
}

const struct value *parse_quoted(struct parser *parser)
{
	AUTO_BUFFER text = {};

	if (parser_peek(parser) == '"')
		return parse_strings(parser, &text) < 0
			       ? NULL
			       : value_literal(parser->pool, buffer_span(&text));
	if (add_unquoted(parser, &text) < 0)
		return NULL;
	return text.size == 1 ? value_constant(parser->pool, C_INT, text.data[0])
			      : parser_unexpected(parser);
}
