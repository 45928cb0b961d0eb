// SPDX-License-Identifier: LGPL-2.1-or-later
/* C's operators, by their precedence. */
#include "render/expression.h"

#include <stdarg.h>
#include <stdio.h>

static const struct value *parse_operand(struct parser *parser);

const struct value *parser_unexpected(struct parser *parser)
{
	if (!parser_peek(parser))
		error_set(EINVAL, "it ends too early");
	else
		error_set(EINVAL, "it has C that only the kernel can run, at '%.*s'",
			  (int)MIN(parser->rest.size, 20), parser->rest.data);
	return NULL;
}

const struct value *parser_expect(struct parser *parser, const struct value *value,
				  const char *text)
{
	return !value || parser_accept(parser, text) ? value : parser_unexpected(parser);
}

const struct value *parser_give_up(struct parser *parser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!parser->obstacle[0])
		vsnprintf(parser->obstacle, sizeof(parser->obstacle), format, arguments);
	va_end(arguments);
	return value_unknown(parser->pool);
}

void parser_skip_to(struct parser *parser, const char *ends)
{
	for (size_t depth = 0; parser_peek(parser);) {
		int c = parser->rest.data[0];

		if (!depth && (strchr(ends, c) || strchr(")]}", c)))
			return;
		depth += strchr("([{", c) ? 1 : strchr(")]}", c) ? -1 : 0;
		if (c == '"' || c == '\'')
			span_take_quoted(&parser->rest);
		else
			parser->rest = span_from(parser->rest, 1);
	}
}

const struct field *parse_field_name(struct parser *parser)
{
	struct span name = parser_word(parser);

	while (span_skip(&parser->rest, "."))
		name.size += 1 + span_take_word(&parser->rest).size;
	/* The format lists the members of ->ent as common_pid and so on. */
	struct span member = name;
	bool is_common = span_skip(&member, "ent.");

	array_for_each(field, &parser->pool->type->fields) {
		struct span own = span_of_string(field->name);

		if (span_equals(name, own) ||
		    (is_common && span_skip(&own, "common_") && span_equals(member, own)))
			return field;
	}
	error_set(EINVAL, "it uses a field '%.*s' that the event lacks", (int)MIN(name.size, 60),
		  name.data);
	return NULL;
}

static bool accept_record(struct parser *parser)
{
	return parser_accept(parser, "REC->") || parser_accept(parser, "(REC)->");
}

static const struct value *parse_sizeof(struct parser *parser)
{
	struct span start = parser->rest;
	struct c_type type = {};

	if (!parser_accept(parser, "(") || !parse_type(parser, &type, ")")) {
		parser->rest = start;
		const struct value *value = parse_operand(parser);

		if (!value)
			return NULL;
		if (value->kind == VALUE_ADDRESS)
			type.size = value->field->is_dynamic ? 0 : value->field->size;
		else if (!value->is_uncertain)
			type.size = value->kind == VALUE_LITERAL ? value->text.size + 1
								 : value->type.size;
	}
	if (type.size)
		return value_constant(parser->pool, c_unsigned(parser->pool->catalog->long_size),
				      type.size);
	return parser_give_up(parser, "it needs the size of %.*s",
			      (int)(start.size - parser->rest.size), start.data);
}

static const struct value *parse_primary(struct parser *parser)
{
	int first = parser_peek(parser);

	if (accept_record(parser)) {
		const struct field *field = parse_field_name(parser);

		return field ? value_of_field(parser->pool, field) : NULL;
	}
	if (parser_accept(parser, "("))
		return parser_expect(parser,
				     parser_accept(parser, "{") ? parse_statements(parser)
								: parse_expression(parser),
				     ")");
	if (first == '"' || first == '\'')
		return parse_quoted(parser);
	if (isdigit(first))
		return parse_number(parser);
	struct span name = parser_word(parser);

	if (!name.size)
		return parser_unexpected(parser);
	if (span_is(name, "sizeof"))
		return parse_sizeof(parser);
	return parser_accept(parser, "(") ? parse_call(parser, name) : resolve_name(parser, name);
}

static const struct value *parse_indexes(struct parser *parser, const struct value *value)
{
	while (value && parser_accept(parser, "[")) {
		const struct value *index = parser_expect(parser, parse_expression(parser), "]");

		value = value_dereference(parser->pool,
					  value_operation(parser->pool, OP_ADD, value, index));
	}
	return value;
}

/* What follows '&': a field, or an item of one. */
static const struct value *parse_address(struct parser *parser)
{
	bool enclosed = !accept_record(parser);

	if (enclosed && !(parser_accept(parser, "(") && accept_record(parser)))
		return parser_unexpected(parser);
	const struct field *field = parse_field_name(parser);
	const struct value *address = field ? value_address_of(parser->pool, field) : NULL;

	if (address && parser_accept(parser, "["))
		address = value_operation(parser->pool, OP_ADD, address,
					  parser_expect(parser, parse_expression(parser), "]"));
	return enclosed ? parser_expect(parser, address, ")") : address;
}

static const struct value *parse_unary(struct parser *parser, int sign)
{
	struct value_pool *pool = parser->pool;
	const struct value *operand = parse_operand(parser);

	if (!operand || sign == '*')
		return value_dereference(pool, operand);
	const struct value *other = value_constant(pool, C_INT, sign == '~' ? UINT64_MAX : 0);

	if (sign == '-')
		return value_operation(pool, OP_SUBTRACT, other, operand);
	return value_operation(pool, sign == '!' ? OP_EQUAL : OP_XOR, operand, other);
}

/* A word that is no known type is still a cast if an operand follows it. It then changes nothing.
 */
static bool accept_cast(struct parser *parser, struct c_type *type)
{
	struct span start = parser->rest;

	if (parser_accept(parser, "(")) {
		if (parse_type(parser, type, ")"))
			return true;
		struct span word = parser_word(parser);
		int next = word.size && !isdigit(word.data[0]) && parser_accept(parser, ")")
				   ? parser_peek(parser)
				   : 0;

		*type = (struct c_type){};
		if (next && (is_word_char(next) || strchr("(\"'~", next)))
			return true;
	}
	parser->rest = start;
	return false;
}

static const struct value *parse_operand(struct parser *parser)
{
	int sign = parser_peek(parser);
	struct c_type type;

	if (++parser->operands > OPERAND_LIMIT) {
		error_set(E2BIG, "an argument has more than %d operands", OPERAND_LIMIT);
		return NULL;
	}
	if (sign && strchr("-+~!*&", sign)) {
		parser->rest = span_from(parser->rest, 1);
		return sign == '&' ? parse_address(parser) : parse_unary(parser, sign);
	}
	if (!accept_cast(parser, &type))
		return parse_indexes(parser, parse_primary(parser));
	const struct value *operand = parse_operand(parser);

	return is_integer_size(type.size) ? value_cast(parser->pool, type, operand) : operand;
}

static unsigned precedence(enum operator_id id)
{
	static const uint8_t levels[] = {
		[OP_EITHER] = 1,      [OP_BOTH] = 2,	   [OP_OR] = 3,	      [OP_XOR] = 4,
		[OP_AND] = 5,	      [OP_EQUAL] = 6,	   [OP_UNEQUAL] = 6,  [OP_LESS] = 7,
		[OP_GREATER] = 7,     [OP_AT_MOST] = 7,	   [OP_AT_LEAST] = 7, [OP_SHIFT_LEFT] = 8,
		[OP_SHIFT_RIGHT] = 8, [OP_ADD] = 9,	   [OP_SUBTRACT] = 9, [OP_MULTIPLY] = 10,
		[OP_DIVIDE] = 10,     [OP_REMAINDER] = 10, [OP_NONE] = 0,
	};

	return levels[id];
}

/* Takes the operators whose precedence is higher than @above. */
static const struct value *parse_binary(struct parser *parser, unsigned above)
{
	const struct value *left = parse_operand(parser);

	while (left && parser_peek(parser)) {
		enum operator_id id = operator_at(parser->rest);

		if (precedence(id) <= above)
			break;
		span_skip(&parser->rest, operator_text(id));
		left = value_operation(parser->pool, id, left,
				       parse_binary(parser, precedence(id)));
	}
	return left;
}

const struct value *parse_expression(struct parser *parser)
{
	const struct value *condition = parse_binary(parser, 0);

	if (!condition || !parser_accept(parser, "?"))
		return condition;
	const struct value *yes = parser_accept(parser, ":")
					  ? condition
					  : parser_expect(parser, parse_expression(parser), ":");

	return yes ? value_choice(parser->pool, condition, yes, parse_expression(parser)) : NULL;
}

const struct value *parse_argument(struct parser *parser)
{
	struct span start = parser->rest;

	parser->operands = parser->variable_count = 0;
	parser->obstacle[0] = 0;
	const struct value *value = parse_expression(parser);

	if (value && parser_peek(parser) && parser_peek(parser) != ',')
		value = parser_unexpected(parser);
	if (value || error_code() != -EINVAL)
		return value;
	parser->rest = start;
	parser_skip_to(parser, ",");
	parser->obstacle[0] = 0;
	return parser_give_up(parser, "%s", error_message());
}
