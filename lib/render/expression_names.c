// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the names in an expression stand for: variables, constants, functions and types. */
#include "file/kernel_names.h"
#include "render/expression.h"

/* Each search reads all of kallsyms, and no real format names more than a few symbols. */
#define SYMBOL_SEARCH_LIMIT 64

/* Kernels before 4.1 left these in their tables, and have no BTF. */
static bool find_old_constant(struct span name, int64_t *number)
{
	static const char *const groups[][11] = {
		{ "HI_SOFTIRQ", "TIMER_SOFTIRQ", "NET_TX_SOFTIRQ", "NET_RX_SOFTIRQ",
		  "BLOCK_SOFTIRQ", "IRQ_POLL_SOFTIRQ", "TASKLET_SOFTIRQ", "SCHED_SOFTIRQ",
		  "HRTIMER_SOFTIRQ", "RCU_SOFTIRQ" },
		{ "HRTIMER_NORESTART", "HRTIMER_RESTART" },
		{ "false", "true" },
	};

	for (size_t group = 0; group < ARRAY_SIZE(groups); group++) {
		for (*number = 0; groups[group][*number]; ++*number) {
			if (span_is(name, groups[group][*number]))
				return true;
		}
	}
	return false;
}

static const struct value *find_variable(const struct parser *parser, struct span name)
{
	for (size_t i = parser->variable_count; i--;) {
		if (span_equals(parser->variables[i].name, name))
			return parser->variables[i].value;
	}
	return NULL;
}

/* A function's name is its address. A variable's is its contents, which no trace has. */
static const struct symbol *find_function(struct parser *parser, struct span name)
{
	if (isupper(name.data[0]) || kernel_names_is_variable(name) ||
	    parser->symbols_searched++ >= SYMBOL_SEARCH_LIMIT)
		return NULL;
	const struct symbol *symbol =
		symbols_named(catalog_symbols(parser->pool->catalog),
			      strndupa((const char *)name.data, MIN(name.size, 512)));

	return symbol && symbol_is_code(symbol) ? symbol : NULL;
}

const struct value *resolve_name(struct parser *parser, struct span name)
{
	struct value_pool *pool = parser->pool;
	struct c_type pointer = c_pointer_to(c_unsigned(1), pool->catalog->long_size);
	const struct value *variable = find_variable(parser, name);
	int64_t number;

	if (variable)
		return variable;
	if (span_is(name, "NULL"))
		return value_constant(pool, pointer, 0);
	if (find_old_constant(name, &number) || catalog_constant(pool->catalog, name, &number))
		return value_constant(pool,
				      number == (int32_t)number	   ? C_INT
				      : number == (uint32_t)number ? c_unsigned(4)
								   : c_unsigned(8),
				      number);
	const struct symbol *function = find_function(parser, name);

	if (function)
		return value_constant(pool, pointer, function->address);
	return parser_give_up(parser, "it needs the kernel's %.*s", (int)name.size, name.data);
}

static bool accept_word(struct parser *parser, const char *word)
{
	struct span start = parser->rest;

	if (span_is(parser_word(parser), word))
		return true;
	parser->rest = start;
	return false;
}

static bool parse_typeof(struct parser *parser, struct c_type *type)
{
	if (++parser->operands > OPERAND_LIMIT || !parser_accept(parser, "("))
		return false;
	if (parse_type(parser, type, ")"))
		return true;
	const struct value *value = parser_expect(parser, parse_expression(parser), ")");

	*type = value && !value->is_uncertain ? value->type : (struct c_type){};
	/* Lest each level of nesting try it both as a type and as a value. */
	if (!value)
		parser->operands = OPERAND_LIMIT;
	return value;
}

/* The words of a type, up to its stars. One that is not known counts if it is pointed to. */
static bool parse_type_words(struct parser *parser, struct c_type *type)
{
	struct catalog *catalog = parser->pool->catalog;
	struct span start = parser->rest, word = parser_word(parser), end = start;

	for (; c_type_knows(word); word = parser_word(parser)) {
		end = parser->rest;
		if (span_is(word, "struct") || span_is(word, "union") || span_is(word, "enum")) {
			struct span tag = parser_word(parser);

			*type = span_is(word, "enum") ? c_unsigned(4)
						      : catalog_c_type(catalog, tag, true);
			return true;
		}
	}
	bool has_known = end.size < start.size;

	if (word.size && !isdigit(word.data[0]) && !find_variable(parser, word)) {
		struct span after = parser->rest;
		bool is_pointer = parser_accept(parser, "*") && parser_peek(parser) == ')';

		parser->rest = after;
		*type = catalog_c_type(catalog, word, false);
		if (is_pointer || type->size)
			return true;
	}
	parser->rest = end;
	*type = c_type_named(span_first(start, start.size - end.size), catalog->long_size);
	return has_known;
}

bool parse_type(struct parser *parser, struct c_type *type, const char *end)
{
	struct span start = parser->rest;

	*type = (struct c_type){};
	while (accept_word(parser, "const"))
		continue;
	bool found = accept_word(parser, "typeof") || accept_word(parser, "__typeof__")
			     ? parse_typeof(parser, type)
			     : parse_type_words(parser, type);

	while (found && parser_accept(parser, "*")) {
		*type = c_pointer_to(*type, parser->pool->catalog->long_size);
		accept_word(parser, "const");
	}
	if (found && parser_accept(parser, end))
		return true;
	parser->rest = start;
	return false;
}

/* "TYPE NAME = VALUE". Nothing changes a variable afterwards, so it simply stands for its value. */
static const struct value *parse_declaration(struct parser *parser, struct c_type type)
{
	struct variable variable = { .name = parser_word(parser) };

	if (!variable.name.size || !parser_accept(parser, "=") ||
	    parser->variable_count == VARIABLE_LIMIT)
		return parser_unexpected(parser);
	variable.value = parse_expression(parser);
	if (is_integer_size(type.size))
		variable.value = value_cast(parser->pool, type, variable.value);
	if (variable.value)
		parser->variables[parser->variable_count++] = variable;
	return variable.value;
}

static bool is_build_check(struct parser *parser)
{
	struct span rest = parser->rest;

	return span_skip(&rest,
			 "do { __attribute__((__noreturn__)) extern void __compiletime_assert");
}

static const struct value *parse_statement(struct parser *parser)
{
	struct c_type type = {};

	/* The checks that min() and its kin make of their arguments' types. */
	if (parser_accept(parser, "(void)") || accept_word(parser, "_Static_assert") ||
	    is_build_check(parser)) {
		parser_skip_to(parser, ";");
		return value_unknown(parser->pool);
	}
	if (accept_word(parser, "__auto_type") || parse_type(parser, &type, ""))
		return parse_declaration(parser, type);
	return parse_expression(parser);
}

const struct value *parse_statements(struct parser *parser)
{
	size_t outer_count = parser->variable_count;
	const struct value *last;

	do
		last = parser_expect(parser, parse_statement(parser), ";");
	while (last && !parser_accept(parser, "}"));
	parser->variable_count = outer_count;
	return last;
}
