// SPDX-License-Identifier: LGPL-2.1-or-later
/* Parses the C of a print format's arguments into values. */
#pragma once

#include "base/span.h"
#include "render/value.h"

#define STRING_LIMIT 4000
#define VARIABLE_LIMIT 32

/* Whether a plugin of libtraceevent's has registered such a print function. */
struct function_finder {
	bool (*has)(void *context, struct span name, size_t argument_count);
	void *context;
};

struct parser {
	struct value_pool *pool;
	struct function_finder functions;
	struct span rest;
	unsigned operands, symbols_searched;
	struct variable {
		struct span name;
		const struct value *value;
	} variables[VARIABLE_LIMIT]; /* of the statement expressions that it is in */
	size_t variable_count;
	char obstacle[128]; /* what first made the argument in hand uncertain */
};

/*
 * The next argument, which must be followed by a comma or the end. One that cannot be followed is
 * unknown. NULL only if it is past a limit, or memory runs out.
 */
const struct value *parse_argument(struct parser *parser);

/* Joins adjacent strings into @text, with their escapes resolved. */
MUST_CHECK int parse_strings(struct parser *parser, struct buffer *text);

void add_unescaped(struct buffer *out, struct span text);

/* The rest is for the parser's own files. Like those of value.h, these return NULL on failure. */

static inline int parser_peek(struct parser *parser)
{
	while (parser->rest.size && isspace(parser->rest.data[0]))
		parser->rest = span_from(parser->rest, 1);
	return parser->rest.size ? parser->rest.data[0] : 0;
}

static inline bool parser_accept(struct parser *parser, const char *text)
{
	return parser_peek(parser) && span_skip(&parser->rest, text);
}

static inline struct span parser_word(struct parser *parser)
{
	parser_peek(parser);
	return span_take_word(&parser->rest);
}

const struct value *parser_unexpected(struct parser *parser);

/* Gives @value if @text comes next, and passes over that. */
const struct value *parser_expect(struct parser *parser, const struct value *value,
				  const char *text);

/* An unknown value, and the reason for it. */
PRINTF_LIKE(2, 3)
const struct value *parser_give_up(struct parser *parser, const char *format, ...);

/* Up to the first of @ends that is outside brackets and quotes, or to a bracket that closes. */
void parser_skip_to(struct parser *parser, const char *ends);

const struct value *parse_expression(struct parser *parser);
const struct value *parse_number(struct parser *parser);
const struct value *parse_quoted(struct parser *parser);
const struct field *parse_field_name(struct parser *parser);

/* False, with nothing read, unless a type and then @end come next. Its size may be unknown. */
bool parse_type(struct parser *parser, struct c_type *type, const char *end);

/* These read what follows "@name(", a name by itself, and "({". */
const struct value *parse_call(struct parser *parser, struct span name);
const struct value *resolve_name(struct parser *parser, struct span name);
const struct value *parse_statements(struct parser *parser);
