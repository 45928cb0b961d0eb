// SPDX-License-Identifier: LGPL-2.1-or-later
/* The macros and functions that print formats call. */
#include "render/expression.h"

struct call {
	struct parser *parser;
	const struct builtin *builtin;
	const struct value *arguments[OPERAND_COUNT];
	size_t count;
};

struct builtin {
	const char *name;
	size_t argument_count;
	const struct value *(*make)(struct value_pool *pool, const struct call *call);
	unsigned number;
	const char *texts[2];
};

static const struct value *text_value(struct value_pool *pool, size_t operand_count,
				      struct value value)
{
	value.type = c_pointer_to(c_unsigned(1), pool->catalog->long_size);
	return value_create(pool, operand_count, value);
}

/* A list of what a kernel address holds cannot be known. */
static const struct value *listing(struct value_pool *pool, size_t operand_count,
				   struct value value)
{
	const struct value *address = value.operands[0];

	return address && address->kind != VALUE_ADDRESS ? value_unknown(pool)
							 : text_value(pool, operand_count, value);
}

static const struct value *make_hex(struct value_pool *pool, const struct call *call)
{
	return listing(pool, 2,
		       (struct value){ .kind = VALUE_HEX,
				       .text = span_of_string(call->builtin->texts[0]),
				       .operands = { call->arguments[0], call->arguments[1] } });
}

static const struct value *make_array(struct value_pool *pool, const struct call *call)
{
	const struct value *size =
		call->arguments[2] ?: value_constant(pool, C_INT, call->builtin->number);

	return listing(
		pool, 3,
		(struct value){ .kind = VALUE_ARRAY,
				.operands = { call->arguments[0], call->arguments[1], size } });
}

static const struct value *make_seconds(struct value_pool *pool, const struct call *call)
{
	return value_operation(pool, call->builtin->number, call->arguments[0],
			       value_constant(pool, c_unsigned(8), NS_PER_SEC));
}

static const struct value *make_either(struct value_pool *pool, const struct call *call)
{
	return value_choice(pool, call->arguments[0],
			    value_literal(pool, span_of_string(call->builtin->texts[0])),
			    value_literal(pool, span_of_string(call->builtin->texts[1])));
}

static const struct value *make_first(struct value_pool *pool, const struct call *call)
{
	return value_cast(pool,
			  (struct c_type){ .size = pool->catalog->long_size, .is_signed = true },
			  call->arguments[0]);
}

static const struct value *make_chosen(struct value_pool *pool, const struct call *call)
{
	return value_choice(pool, call->arguments[0], call->arguments[1], call->arguments[2]);
}

/* Whichever way the kernel went, the value is the same, and the constant's way calls nothing. */
static const struct value *make_true(struct value_pool *pool, const struct call *call)
{
	return value_constant(pool, C_INT, 1);
}

static const struct value *swapped(struct value_pool *pool, unsigned size,
				   const struct value *value)
{
	return value_create(pool, 1,
			    (struct value){ .kind = VALUE_BYTE_SWAP,
					    .type = c_unsigned(size),
					    .operands = { value } });
}

static const struct value *make_swap(struct value_pool *pool, const struct call *call)
{
	return swapped(pool, call->builtin->number, call->arguments[0]);
}

static const struct value *make_little_endian(struct value_pool *pool, const struct call *call)
{
	unsigned size = call->builtin->number;
	struct c_type pointer = c_pointer_to(c_unsigned(size), pool->catalog->long_size);
	const struct value *value =
		value_dereference(pool, value_cast(pool, pointer, call->arguments[0]));

	return pool->catalog->big_endian ? swapped(pool, size, value) : value;
}

/* Rounded up, as the kernel does. Only a file of ours says how long a jiffy is. */
static const struct value *make_from_jiffies(struct value_pool *pool, const struct call *call)
{
	const struct value *hz = resolve_name(call->parser, span_of_string("HZ"));
	const struct value *scaled =
		value_operation(pool, OP_MULTIPLY, call->arguments[0],
				value_constant(pool, c_unsigned(8), call->builtin->number));
	const struct value *almost =
		value_operation(pool, OP_SUBTRACT, hz, value_constant(pool, C_INT, 1));

	return value_cast(pool, c_unsigned(4),
			  value_operation(pool, OP_DIVIDE,
					  value_operation(pool, OP_ADD, scaled, almost), hz));
}

static const struct builtin builtins[] = {
	{ "__print_hex", 2, make_hex, .texts = { " " } },
	{ "__print_hex_str", 2, make_hex, .texts = { "" } },
	{ "__print_array", 3, make_array },
	{ "__print_u8_array", 2, make_array, 1 },
	{ "__print_u16_array", 2, make_array, 2 },
	{ "__print_u32_array", 2, make_array, 4 },
	{ "__print_u64_array", 2, make_array, 8 },
	{ "__print_ns_to_secs", 1, make_seconds, OP_DIVIDE },
	{ "__print_ns_without_secs", 1, make_seconds, OP_REMAINDER },
	{ "yesno", 1, make_either, .texts = { "yes", "no" } },
	{ "onoff", 1, make_either, .texts = { "on", "off" } },
	{ "str_yes_no", 1, make_either, .texts = { "yes", "no" } },
	{ "str_on_off", 1, make_either, .texts = { "on", "off" } },
	{ "str_true_false", 1, make_either, .texts = { "true", "false" } },
	{ "str_read_write", 1, make_either, .texts = { "read", "write" } },
	{ "str_enabled_disabled", 1, make_either, .texts = { "enabled", "disabled" } },
	{ "__builtin_expect", 2, make_first },
	{ "__builtin_choose_expr", 3, make_chosen },
	{ "__builtin_constant_p", 1, make_true },
	{ "__fswab16", 1, make_swap, 2 },
	{ "__fswab32", 1, make_swap, 4 },
	{ "__fswab64", 1, make_swap, 8 },
	{ "__builtin_bswap16", 1, make_swap, 2 },
	{ "__builtin_bswap32", 1, make_swap, 4 },
	{ "__builtin_bswap64", 1, make_swap, 8 },
	{ "__le16_to_cpup", 1, make_little_endian, 2 },
	{ "__le32_to_cpup", 1, make_little_endian, 4 },
	{ "jiffies_to_msecs", 1, make_from_jiffies, 1000 },
	{ "jiffies_to_usecs", 1, make_from_jiffies, 1000000 },
};

/* An entry whose number is not known is left out, so its name is never shown for another. */
static int parse_entry(struct parser *parser, struct c_type type, struct buffer *entries,
		       bool *has_ended)
{
	const struct value *number = parser_expect(parser, parse_expression(parser), ",");
	const struct value *name = number ? parse_expression(parser) : NULL;

	parser_accept(parser, ",");
	if (!name || !parser_expect(parser, name, "}"))
		return error_code();
	*has_ended |= name->kind == VALUE_CONSTANT && !name->number;
	if (!*has_ended && number->kind == VALUE_CONSTANT && name->kind == VALUE_LITERAL)
		buffer_add(entries,
			   &(struct table_entry){ .number = c_type_convert(type, number->number),
						  .name = span_until_nul(name->text) },
			   sizeof(struct table_entry));
	return buffer_check(entries);
}

static int parse_entries(struct parser *parser, struct c_type type, struct value *table)
{
	unsigned operands = parser->operands;
	AUTO_BUFFER entries = {};
	bool has_ended = false;

	while (parser_accept(parser, ",") && parser_accept(parser, "{")) {
		parser->operands = operands;
		if (parser_accept(parser, "}"))
			has_ended = true;
		else
			TRY(parse_entry(parser, type, &entries, &has_ended));
	}
	void *kept = value_pool_allocate(parser->pool, entries.size + 1);

	if (kept && entries.size)
		memcpy(kept, entries.data, entries.size);
	table->table = kept;
	table->table_size = entries.size / sizeof(struct table_entry);
	return kept ? 0 : -ENOMEM;
}

/* The kernel takes the value and the table's numbers as unsigned longs, unless it says _u64. */
static const struct value *parse_table(struct parser *parser, enum value_kind kind, bool is_u64)
{
	struct c_type type = c_unsigned(is_u64 ? 8 : parser->pool->catalog->long_size);
	struct value table = { .kind = kind,
			       .operands = {
				       value_cast(parser->pool, type, parse_expression(parser)) } };
	const struct value *separator = table.operands[0];

	if (kind == VALUE_FLAGS && parser_expect(parser, separator, ","))
		separator = parse_expression(parser);
	if (!separator || parse_entries(parser, type, &table) < 0)
		return NULL;
	if (kind == VALUE_FLAGS && separator->kind == VALUE_LITERAL)
		table.text = separator->text;
	return parser_expect(parser, text_value(parser->pool, 1, table), ")");
}

static const struct value *size_of(struct value_pool *pool, const struct field *field)
{
	return value_create(
		pool, 0,
		(struct value){ .kind = VALUE_ARRAY_SIZE, .type = c_unsigned(4), .field = field });
}

static const struct value *parse_whole_array(struct parser *parser, const struct field *field)
{
	struct value_pool *pool = parser->pool;
	const struct value *size =
		parser_accept(parser, ",") ? parse_expression(parser) : parser_unexpected(parser);

	return listing(pool, 3,
		       (struct value){ .kind = VALUE_ARRAY,
				       .operands = { value_address_of(pool, field),
						     value_operation(pool, OP_DIVIDE,
								     size_of(pool, field), size),
						     size } });
}

/* What follows "__get_@what(", for a field whose size varies. */
static const struct value *parse_accessor(struct parser *parser, struct span what)
{
	struct value_pool *pool = parser->pool;
	const struct field *field = parse_field_name(parser);

	if (!field)
		return NULL;
	if (!field->is_dynamic)
		return parser_give_up(parser, "it takes '%s' for a field of variable size",
				      field->name);
	span_skip(&what, "rel_");
	if (span_is(what, "whole"))
		return parse_whole_array(parser, field);
	if (span_is(what, "dynamic_array_len"))
		return size_of(pool, field);
	if (span_is(what, "bitmask") || span_is(what, "cpumask"))
		return text_value(pool, 0,
				  (struct value){ .kind = what.data[0] == 'b' ? VALUE_BITMASK
									      : VALUE_CPU_LIST,
						  .field = field });
	if (span_is(what, "str") || span_is(what, "dynamic_array") || span_skip(&what, "sockaddr"))
		return value_cast(pool, c_pointer_to(c_unsigned(1), pool->catalog->long_size),
				  value_address_of(pool, field));
	return parser_give_up(parser, "it calls __get_%.*s()", (int)what.size, what.data);
}

static const struct value *make_plugin_call(const struct call *call, struct span name)
{
	struct parser *parser = call->parser;
	struct value value = { .kind = VALUE_CALL, .type = c_unsigned(8), .text = name };

	if (!call->count || !parser->functions.has ||
	    !parser->functions.has(parser->functions.context, name, call->count))
		return NULL;
	/* The first argument may be the kernel's own output, p, which the plugin does not use. */
	for (size_t i = 0; i < call->count; i++)
		value.operands[i] =
			!i && call->count > 1 && call->arguments[i]->kind == VALUE_UNKNOWN
				? value_constant(parser->pool, C_INT, 0)
				: call->arguments[i];
	parser->pool->has_calls = true;
	return value_create(parser->pool, call->count, value);
}

static const struct value *parse_function(struct parser *parser, struct span name)
{
	struct call call = { .parser = parser };
	struct span start = parser->rest;
	bool had_obstacle = parser->obstacle[0];

	do
		call.arguments[call.count] = parse_expression(parser);
	while (call.arguments[call.count++] && call.count < OPERAND_COUNT &&
	       parser_accept(parser, ","));
	if (!call.arguments[call.count - 1] && error_code() != -EINVAL)
		return NULL;
	bool is_whole = call.arguments[call.count - 1] && parser_accept(parser, ")");

	for (call.builtin = builtins; call.builtin < builtins + ARRAY_SIZE(builtins);
	     call.builtin++) {
		if (is_whole && span_is(name, call.builtin->name) &&
		    call.count == call.builtin->argument_count)
			return call.builtin->make(parser->pool, &call);
	}
	const struct value *made = is_whole ? make_plugin_call(&call, name) : NULL;

	if (made)
		return made;
	parser->rest = start;
	parser_skip_to(parser, "");
	if (!had_obstacle)
		parser->obstacle[0] = 0;
	return parser_expect(
		parser, parser_give_up(parser, "it calls %.*s()", (int)name.size, name.data), ")");
}

const struct value *parse_call(struct parser *parser, struct span name)
{
	struct span rest = name;

	if (span_skip(&rest, "__get_"))
		return parser_expect(parser, parse_accessor(parser, rest), ")");
	if (span_is(name, "__print_dynamic_array"))
		return parser_expect(parser, parse_accessor(parser, span_of_string("whole")), ")");
	if (span_skip(&rest, "__print_flags") && (!rest.size || span_is(rest, "_u64")))
		return parse_table(parser, VALUE_FLAGS, rest.size);
	if (span_skip(&rest, "__print_symbolic") && (!rest.size || span_is(rest, "_u64")))
		return parse_table(parser, VALUE_SYMBOLIC, rest.size);
	return parse_function(parser, name);
}
