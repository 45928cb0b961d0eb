// SPDX-License-Identifier: LGPL-2.1-or-later
#include <event-parse.h>

#include "base/span.h"
#include "render/value.h"

/* Each search reads all of kallsyms, and no real format names more than a few symbols. */
#define SYMBOL_SEARCH_LIMIT 64

void *value_pool_allocate(struct value_pool *pool, size_t size)
{
	void **slot = array_push(&pool->blocks);

	return slot ? *slot = allocate(1, size) : NULL;
}

void value_pool_free(struct value_pool *pool)
{
	array_for_each(block, &pool->blocks)
		free(*block);
	array_free(&pool->blocks);
}

const struct value *value_create(struct value_pool *pool, struct value value)
{
	struct value *made = value_pool_allocate(pool, sizeof(value));

	if (made)
		*made = value;
	return made;
}

/* NULL unless its first @count operands were all compiled. */
static const struct value *create_with(struct value_pool *pool, size_t count, struct value value)
{
	for (size_t i = 0; i < count; i++) {
		if (!value.operands[i])
			return NULL;
	}
	return value_create(pool, value);
}

static const struct value *refuse(const char *reason)
{
	error_set(EINVAL, "%s", reason);
	return NULL;
}

static const struct value *constant(struct value_pool *pool, uint64_t number)
{
	return value_create(pool, (struct value){ .kind = VALUE_CONSTANT, .number = number });
}

static const struct value *load(struct value_pool *pool, uint64_t offset, size_t size)
{
	return value_create(pool, (struct value){ .kind = VALUE_LOAD,
						  .number = offset,
						  .size = size <= 8 ? size : 0 });
}

static const struct value *operation(struct value_pool *pool, enum operator_id id,
				     const struct value *left, const struct value *right)
{
	if (left && right && left->kind == VALUE_CONSTANT && right->kind == VALUE_CONSTANT &&
	    (right->number || id < OP_DIVIDE))
		return constant(pool, operator_apply(id, left->number, right->number));
	return create_with(pool, 2,
			   (struct value){ .kind = VALUE_OPERATOR,
					   .operator_id = id,
					   .operands = { left, right } });
}

const struct tep_print_arg *argument_without_casts(const struct tep_print_arg *arg)
{
	while (arg->type == TEP_PRINT_TYPE)
		arg = arg->typecast.item;
	return arg;
}

const struct field *argument_field(const struct event_type *type, const struct tep_print_arg *arg)
{
	switch (arg->type) {
	case TEP_PRINT_FIELD:
		return event_type_field(type, arg->field.name);
	case TEP_PRINT_STRING:
		return event_type_field(type, arg->string.string);
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		return event_type_field(type, arg->bitmask.bitmask);
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return event_type_field(type, arg->dynarray.field->name);
	default:
		return NULL;
	}
}

/* libtraceevent narrows for just these names, and never extends a sign. */
static const struct value *cast(struct value_pool *pool, struct span type,
				const struct value *value)
{
	static const char *const names[][3] = { { "u8", "s8", "char" },
						{ "u16", "s16", "short" },
						{ "u32", "s32", "int" } };

	span_skip(&type, "unsigned ");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (span_is(type, names[i][0]) || span_is(type, names[i][1]) ||
		    span_is(type, names[i][2]))
			return operation(pool, OP_AND, value,
					 constant(pool, UINT64_MAX >> (64 - (8 << i))));
	}
	return value;
}

/* A name, such as vmemmap_base, stands for the address of that symbol, or else for 0. */
static const struct value *compile_atom(struct value_pool *pool, char *text)
{
	uint64_t number = strtoull(text, NULL, 0);
	const struct symbol *symbol = NULL;

	if (!number && !isdigit(text[0]) && pool->symbols_searched++ < SYMBOL_SEARCH_LIMIT)
		symbol = symbols_named(catalog_symbols(pool->catalog), text);
	if (symbol)
		tep_register_function(pool->event->tep, text, symbol->address, NULL);
	pool->is_too_odd |= pool->symbols_searched > SYMBOL_SEARCH_LIMIT;
	return constant(pool, symbol ? symbol->address : number);
}

static const struct value *compile_element(struct value_pool *pool, const struct tep_print_arg *arg)
{
	const struct tep_print_arg *outer = arg->op.left, *array = argument_without_casts(outer);
	const struct field *field = argument_field(pool->type, array);
	const struct value *index = value_compile_count(pool, arg->op.right), *value;

	if (!index)
		return NULL;
	/* libtraceevent gives 0 for any other array, but computes both sides first. */
	if (!field || (array->type != TEP_PRINT_FIELD && array->type != TEP_PRINT_DYNAMIC_ARRAY))
		return operation(pool, OP_AND,
				 operation(pool, OP_OR, value_compile_number(pool, outer), index),
				 constant(pool, 0));
	/* It does not scale an index into a dynamic array, and misjudges the items of a struct. */
	pool->is_too_odd |= field->kind == FIELD_ARRAY &&
			    (field->is_dynamic ? field->element_size > 1 : !field->is_array);
	if (index->kind == VALUE_CONSTANT && index->number <= UINT16_MAX && !field->is_dynamic)
		value = load(pool, field->offset + index->number * field->element_size,
			     field->element_size);
	else
		value = value_create(pool, (struct value){ .kind = VALUE_ELEMENT,
							   .field = field,
							   .operands = { index } });
	if (outer == array || !strchr(outer->typecast.type, '*'))
		return value;
	struct span type = span_of_string(outer->typecast.type);

	return cast(pool, span_trimmed(span_split(&type, '*')), value);
}

typedef const struct value *(*compiler)(struct value_pool *pool, const struct tep_print_arg *arg);

static const struct value *compile_choice(struct value_pool *pool, const struct tep_print_arg *arg,
					  compiler compile)
{
	const struct tep_print_arg *branches = arg->op.right;

	if (branches->type != TEP_PRINT_OP || !streq(branches->op.op, ":"))
		return refuse("libtraceevent misreads its ?:");
	return create_with(pool, 3,
			   (struct value){ .kind = VALUE_CHOICE,
					   .operands = { value_compile_count(pool, arg->op.left),
							 compile(pool, branches->op.left),
							 compile(pool, branches->op.right) } });
}

static const struct value *compile_operator(struct value_pool *pool,
					    const struct tep_print_arg *arg)
{
	const char *text = arg->op.op;
	enum operator_id id = operator_at(span_of_string(text));

	if (streq(text, "["))
		return compile_element(pool, arg);
	if (streq(text, "?"))
		return compile_choice(pool, arg, value_compile_number);
	const struct value *left = value_compile_number(pool, arg->op.left);
	const struct value *right = id >= OP_DIVIDE ? value_compile_count(pool, arg->op.right)
						    : value_compile_number(pool, arg->op.right);

	if (streq(text, "!"))
		return operation(pool, OP_EQUAL, constant(pool, 0), right);
	if (streq(text, "~"))
		return operation(pool, OP_XOR, constant(pool, UINT64_MAX), right);
	return id == OP_NONE ? refuse("libtraceevent misreads its ?:")
			     : operation(pool, id, left, right);
}

/* The arguments are still computed, to find what would trap when libtraceevent computes them. */
static const struct value *compile_call(struct value_pool *pool, const struct tep_print_arg *call)
{
	const struct value *all = constant(pool, 0);

	for (const struct tep_print_arg *arg = call->func.args; arg; arg = arg->next)
		all = operation(pool, OP_OR, all, value_compile_number(pool, arg));
	pool->has_calls = true;
	return create_with(pool, 1, (struct value){ .kind = VALUE_CALL, .operands = { all } });
}

const struct value *value_compile_number(struct value_pool *pool, const struct tep_print_arg *arg)
{
	const struct field *field = argument_field(pool->type, arg);

	switch (arg->type) {
	case TEP_PRINT_ATOM:
		return compile_atom(pool, arg->atom.atom);
	case TEP_PRINT_FIELD:
		return field ? load(pool, field->offset, field->size) : constant(pool, 0);
	case TEP_PRINT_TYPE:
		return cast(pool, span_of_string(arg->typecast.type),
			    value_compile_number(pool, arg->typecast.item));
	case TEP_PRINT_OP:
		return compile_operator(pool, arg);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		return value_create(pool,
				    (struct value){ .kind = VALUE_ARRAY_SIZE, .field = field });
	case TEP_PRINT_FUNC:
		return compile_call(pool, arg);
	default:
		return constant(pool, 0);
	}
}

static bool is_opaque(const struct tep_print_arg *arg)
{
	if (arg->type == TEP_PRINT_TYPE)
		return is_opaque(arg->typecast.item);
	if (arg->type == TEP_PRINT_OP && !streq(arg->op.op, "["))
		return is_opaque(arg->op.left) || is_opaque(arg->op.right);
	return arg->type == TEP_PRINT_FUNC || arg->type == TEP_PRINT_DYNAMIC_ARRAY;
}

/* A number on which safety depends: it must be one that we get just as libtraceevent does. */
const struct value *value_compile_count(struct value_pool *pool, const struct tep_print_arg *arg)
{
	pool->is_too_odd |= is_opaque(arg);
	return value_compile_number(pool, arg);
}

/* Kernels before 4.1 left the names of enums in their tables. */
static int64_t table_number(const char *text)
{
	static const char *const softirqs[] = { "HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
						"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU" };

	if (isdigit(text[0]))
		return (int64_t)strtoull(text, NULL, 0);
	for (size_t i = 0; i < ARRAY_SIZE(softirqs); i++) {
		if (starts_with(text, softirqs[i]) && streq(text + strlen(softirqs[i]), "_SOFTIRQ"))
			return (int64_t)i;
	}
	return streq(text, "HRTIMER_NORESTART") ? 0 : streq(text, "HRTIMER_RESTART") ? 1 : -1;
}

static const struct value *compile_table(struct value_pool *pool, struct value value,
					 const struct tep_print_arg *subject,
					 const struct tep_print_flag_sym *entries)
{
	for (const struct tep_print_flag_sym *entry = entries; entry; entry = entry->next)
		value.table_size++;
	struct table_entry *table =
		value_pool_allocate(pool, (value.table_size + 1) * sizeof(*table));

	if (!table)
		return NULL;
	value.table = table;
	for (; entries; entries = entries->next)
		*table++ = (struct table_entry){ .number = table_number(entries->value),
						 .name = span_of_string(entries->str) };
	value.operands[0] = value_compile_number(pool, subject);
	return create_with(pool, 1, value);
}

/* __print_hex(), __print_hex_str() and __print_array(). */
static const struct value *compile_listing(struct value_pool *pool, struct value value,
					   const struct tep_print_arg *array)
{
	const struct tep_print_arg *bare = argument_without_casts(array);

	value.field = argument_field(pool->type, bare);
	if (!value.field)
		return refuse("it lists something other than a field");
	pool->is_too_odd |= array->type !=
			    (value.field->is_dynamic ? TEP_PRINT_DYNAMIC_ARRAY : TEP_PRINT_FIELD);
	return create_with(pool, value.kind == VALUE_ARRAY ? 2 : 1, value);
}

static const struct value *compile_field_text(struct value_pool *pool, const struct field *field)
{
	if (!field || field->is_array || field->size != pool->catalog->long_size)
		return value_create(pool, (struct value){ .kind = VALUE_FIELD, .field = field });
	catalog_printk(pool->catalog); /* now, before several threads look at it */
	return create_with(
		pool, 1,
		(struct value){ .kind = VALUE_PRINTK,
				.operands = { load(pool, field->offset, field->size) } });
}

const struct value *value_compile_text(struct value_pool *pool, const struct tep_print_arg *arg)
{
	const struct field *field = argument_field(pool->type, arg);

	switch (arg->type) {
	case TEP_PRINT_ATOM:
		return value_create(pool, (struct value){ .kind = VALUE_LITERAL,
							  .text = span_of_string(arg->atom.atom) });
	case TEP_PRINT_FIELD:
	case TEP_PRINT_STRING:
		return compile_field_text(pool, field);
	case TEP_PRINT_FLAGS:
		return compile_table(pool,
				     (struct value){ .kind = VALUE_FLAGS,
						     .text = span_of_string(arg->flags.delim) },
				     arg->flags.field, arg->flags.flags);
	case TEP_PRINT_SYMBOL:
		return compile_table(pool, (struct value){ .kind = VALUE_SYMBOLIC },
				     arg->symbol.field, arg->symbol.symbols);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return compile_listing(
			pool,
			(struct value){
				.kind = VALUE_HEX,
				.text = span_of_string(arg->type == TEP_PRINT_HEX ? " " : ""),
				.operands = { value_compile_count(pool, arg->hex.size) } },
			arg->hex.field);
	case TEP_PRINT_INT_ARRAY:
		return compile_listing(
			pool,
			(struct value){
				.kind = VALUE_ARRAY,
				.operands = { value_compile_count(pool, arg->int_array.count),
					      value_compile_count(pool, arg->int_array.el_size) } },
			arg->int_array.field);
	case TEP_PRINT_BITMASK:
		return value_create(pool, (struct value){ .kind = VALUE_BITMASK, .field = field });
	case TEP_PRINT_CPUMASK:
		return value_create(pool, (struct value){ .kind = VALUE_CPU_LIST, .field = field });
	case TEP_PRINT_FUNC:
		return compile_call(pool, arg);
	default:
		if (arg->type == TEP_PRINT_OP && streq(arg->op.op, "?"))
			return compile_choice(pool, arg, value_compile_text);
		return constant(pool, 0); /* a number has no text */
	}
}
