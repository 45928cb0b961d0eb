// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds values, giving each the type that C gives it. */
#include "base/span.h"
#include "render/value.h"

/* A variable that is used twice counts twice, so this is more than the parser's own limit. */
#define TOTAL_LIMIT (4 * OPERAND_LIMIT)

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

static bool can_fold(const struct value *value, size_t operand_count)
{
	while (operand_count--) {
		if (value->operands[operand_count]->kind != VALUE_CONSTANT)
			return false;
	}
	return value->kind >= VALUE_OPERATOR && value->kind <= VALUE_BYTE_SWAP;
}

const struct value *value_create(struct value_pool *pool, size_t operand_count, struct value value)
{
	value.operand_total = 1;
	for (size_t i = 0; i < operand_count; i++) {
		if (!value.operands[i])
			return NULL;
		value.is_uncertain |= value.operands[i]->is_uncertain;
		value.operand_total += value.operands[i]->operand_total;
	}
	if (value.operand_total > TOTAL_LIMIT) {
		error_set(E2BIG, "an argument has more than %d operands", OPERAND_LIMIT);
		return NULL;
	}
	if (can_fold(&value, operand_count))
		return value_constant(pool, value.type,
				      value_compute(&value, &(struct evaluation){}));
	struct value *made = value_pool_allocate(pool, sizeof(value));

	if (made)
		*made = value;
	return made;
}

const struct value *value_constant(struct value_pool *pool, struct c_type type, uint64_t number)
{
	return value_create(pool, 0,
			    (struct value){ .kind = VALUE_CONSTANT,
					    .type = type,
					    .number = c_type_convert(type, number) });
}

const struct value *value_unknown(struct value_pool *pool)
{
	return value_create(pool, 0,
			    (struct value){ .kind = VALUE_UNKNOWN,
					    .type = c_unsigned(8),
					    .is_uncertain = true });
}

static struct c_type pointer_to(const struct value_pool *pool, struct c_type target)
{
	return c_pointer_to(target, pool->catalog->long_size);
}

static const struct value *no_offset(struct value_pool *pool)
{
	return value_constant(pool, c_unsigned(8), 0);
}

const struct value *value_literal(struct value_pool *pool, struct span text)
{
	uint8_t *copy = value_pool_allocate(pool, text.size + 1);

	if (!copy)
		return NULL;
	if (text.size)
		memcpy(copy, text.data, text.size);
	return value_create(pool, 1,
			    (struct value){ .kind = VALUE_LITERAL,
					    .type = pointer_to(pool, c_unsigned(1)),
					    .text = { copy, text.size },
					    .operands = { no_offset(pool) } });
}

const struct value *value_address_of(struct value_pool *pool, const struct field *field)
{
	struct c_type element = { .size = field->element_size, .is_signed = field->is_signed };

	return value_create(pool, 1,
			    (struct value){ .kind = VALUE_ADDRESS,
					    .type = pointer_to(pool, element),
					    .field = field,
					    .operands = { no_offset(pool) } });
}

static const struct value *load(struct value_pool *pool, struct c_type type, uint64_t offset,
				const struct field *field)
{
	return value_create(pool, 0,
			    (struct value){ .kind = type.is_signed && type.size < 8
							    ? VALUE_SIGNED_LOAD
							    : VALUE_LOAD,
					    .type = type,
					    .size = type.size,
					    .number = offset,
					    .field = field });
}

const struct value *value_of_field(struct value_pool *pool, const struct field *field)
{
	struct c_type type = c_type_named(span_of_string(field->type), pool->catalog->long_size);

	if (field->kind != FIELD_INTEGER)
		return value_address_of(pool, field);
	type.size = field->size;
	type.is_signed = field->is_signed && !type.is_pointer;
	type.is_bool = false;
	return load(pool, type, field->offset, field);
}

static bool is_number(const struct value *value)
{
	return value->kind < VALUE_ADDRESS;
}

static bool keeps_every_value(struct c_type to, struct c_type from)
{
	if (to.is_bool)
		return from.is_bool;
	return to.size == 8 || (to.size == from.size && to.is_signed == from.is_signed) ||
	       (to.size > from.size && (to.is_signed || !from.is_signed));
}

static bool needs_conversion(struct c_type type, const struct value *value)
{
	/* These compute their result in their own type, which therefore has to stay. */
	if (value->kind >= VALUE_OPERATOR && value->kind <= VALUE_ELEMENT)
		return type.size != value->type.size || type.is_signed != value->type.is_signed ||
		       type.is_bool != value->type.is_bool;
	return is_number(value) && !keeps_every_value(type, value->type);
}

const struct value *value_cast(struct value_pool *pool, struct c_type type,
			       const struct value *value)
{
	if (!value)
		return NULL;
	if (!is_number(value) && !type.is_pointer)
		return value_unknown(pool);
	if (needs_conversion(type, value))
		return value_create(pool, 1,
				    (struct value){ .kind = VALUE_CAST,
						    .type = type,
						    .field = value->kind == VALUE_ARRAY_SIZE
								     ? NULL
								     : value->field,
						    .operands = { value } });
	struct value *retyped = value_pool_allocate(pool, sizeof(*retyped));

	if (retyped) {
		*retyped = *value;
		retyped->type = type;
	}
	return retyped;
}

static const struct value *operate_in(struct value_pool *pool, struct c_type type,
				      enum operator_id id, const struct value *left,
				      const struct value *right)
{
	bool is_shift = id == OP_SHIFT_LEFT || id == OP_SHIFT_RIGHT;
	bool is_test = id <= OP_AT_LEAST || id == OP_LESS || id == OP_GREATER;

	return value_create(
		pool, 2,
		(struct value){ .kind = VALUE_OPERATOR,
				.operator_id = id,
				.type = is_test ? C_INT : type,
				.operands = { value_cast(pool, type, left),
					      is_shift ? right : value_cast(pool, type, right) } });
}

/* A pointer plus or minus a number of its targets. */
static const struct value *advance(struct value_pool *pool, enum operator_id id,
				   const struct value *pointer, const struct value *count)
{
	const struct c_type wide = c_unsigned(8);

	if (!pointer->type.target_size || pointer->kind > VALUE_LITERAL)
		return value_unknown(pool);
	const struct value *bytes =
		operate_in(pool, wide, OP_MULTIPLY, count,
			   value_constant(pool, wide, pointer->type.target_size));
	struct value moved = *pointer;

	if (is_number(pointer))
		return value_cast(pool, pointer->type, operate_in(pool, wide, id, pointer, bytes));
	moved.operands[0] = operate_in(pool, wide, id, pointer->operands[0], bytes);
	return value_create(pool, 1, moved);
}

static const struct value *distance(struct value_pool *pool, const struct value *left,
				    const struct value *right)
{
	struct c_type type = { .size = pool->catalog->long_size, .is_signed = true };

	if (!left->type.target_size)
		return value_unknown(pool);
	return operate_in(pool, type, OP_DIVIDE, operate_in(pool, type, OP_SUBTRACT, left, right),
			  value_constant(pool, type, left->type.target_size));
}

/* Text is never a null pointer. */
static const struct value *truth_of(struct value_pool *pool, const struct value *value)
{
	return !value || is_number(value) ? value : value_constant(pool, C_INT, 1);
}

const struct value *value_operation(struct value_pool *pool, enum operator_id id,
				    const struct value *left, const struct value *right)
{
	if (!left || !right)
		return NULL;
	if (id == OP_EITHER || id == OP_BOTH)
		return operate_in(pool, c_unsigned(8), id, truth_of(pool, left),
				  truth_of(pool, right));
	if (id == OP_SUBTRACT && left->type.is_pointer && right->type.is_pointer)
		return distance(pool, left, right);
	if ((id == OP_ADD || id == OP_SUBTRACT) && left->type.is_pointer)
		return advance(pool, id, left, right);
	if (id == OP_ADD && right->type.is_pointer)
		return advance(pool, id, right, left);
	if ((id == OP_EQUAL || id == OP_UNEQUAL) && right->kind == VALUE_CONSTANT && !right->number)
		left = truth_of(pool, left);
	if (left && (!is_number(left) || !is_number(right)))
		return value_unknown(pool);
	if (!left || id == OP_SHIFT_LEFT || id == OP_SHIFT_RIGHT)
		return left ? operate_in(pool, c_type_promoted(left->type), id, left, right) : NULL;
	return operate_in(pool, c_type_common(left->type, right->type), id, left, right);
}

const struct value *value_choice(struct value_pool *pool, const struct value *condition,
				 const struct value *yes, const struct value *no)
{
	condition = truth_of(pool, condition);
	if (!condition || !yes || !no)
		return NULL;
	struct c_type type = c_type_common(yes->type, no->type);

	yes = value_cast(pool, type, yes);
	no = value_cast(pool, type, no);
	if (condition->kind == VALUE_CONSTANT)
		return condition->number ? yes : no;
	return value_create(pool, 3,
			    (struct value){ .kind = VALUE_CHOICE,
					    .type = type,
					    .operands = { condition, yes, no } });
}

/* What a number points to is in the kernel's memory, and not in the record. */
const struct value *value_dereference(struct value_pool *pool, const struct value *pointer)
{
	if (!pointer)
		return NULL;
	struct c_type type = { .size = pointer->type.target_size,
			       .is_signed = pointer->type.target_is_signed };
	const struct value *offset = pointer->operands[0];

	if ((pointer->kind != VALUE_ADDRESS && pointer->kind != VALUE_LITERAL) ||
	    !is_integer_size(type.size))
		return value_unknown(pool);
	if (pointer->kind == VALUE_ADDRESS && !pointer->field->is_dynamic &&
	    offset->kind == VALUE_CONSTANT && offset->number <= UINT16_MAX)
		return load(pool, type, pointer->field->offset + offset->number, NULL);
	return value_create(
		pool, 1,
		(struct value){ .kind = VALUE_ELEMENT, .type = type, .operands = { pointer } });
}
