// SPDX-License-Identifier: LGPL-2.1-or-later
/* Computes numbers and pointers for one record. */
#include "base/span.h"
#include "render/value.h"

static uint64_t fault(struct evaluation *evaluation)
{
	evaluation->faulted = true;
	return 0;
}

static uint64_t load(struct evaluation *evaluation, struct span bytes, uint64_t offset, size_t size)
{
	if (offset + size > bytes.size)
		return fault(evaluation);
	return load_uint(bytes.data + offset, size, evaluation->big_endian);
}

static const struct value *chosen(const struct value *value, struct evaluation *evaluation)
{
	return value->operands[value_number(value->operands[0], evaluation) ? 1 : 2];
}

struct span value_bytes(const struct value *value, struct evaluation *evaluation)
{
	while (value->kind == VALUE_CHOICE)
		value = chosen(value, evaluation);
	if (value->kind != VALUE_ADDRESS && value->kind != VALUE_LITERAL) {
		evaluation->unknown = true;
		return (struct span){};
	}
	struct span bytes = { value->text.data, value->text.size + 1 };
	uint64_t offset = value_number(value->operands[0], evaluation);

	if (value->kind == VALUE_ADDRESS) {
		bytes = field_bytes(value->field, evaluation->record);
		if (bytes.size)
			bytes = span_from(evaluation->record, bytes.data - evaluation->record.data);
	}
	return span_from(bytes, MIN(offset, bytes.size));
}

/* vbin_printf() aligns each number to its size, but to 4 bytes at most. */
static uint64_t packed_number(size_t size, struct evaluation *evaluation)
{
	size_t at = roundup(evaluation->packed_at, MIN(size, 4));

	evaluation->packed_at = at + size;
	return load(evaluation, evaluation->record, at, size);
}

/* Where the sign makes a difference. */
static uint64_t apply_signed(enum operator_id id, int64_t a, int64_t b)
{
	switch (id) {
	case OP_AT_MOST:
	case OP_AT_LEAST:
	case OP_LESS:
	case OP_GREATER:
		return operator_apply(id, a > b, b > a);
	case OP_SHIFT_RIGHT:
		return a >> b;
	case OP_DIVIDE:
		return b == -1 ? -(uint64_t)a : b ? (uint64_t)(a / b) : 0;
	case OP_REMAINDER:
		return b == -1 || !b ? 0 : a % b;
	default:
		return operator_apply(id, a, b);
	}
}

static uint64_t operate(const struct value *value, struct evaluation *evaluation)
{
	enum operator_id id = value->operator_id;
	struct c_type type = value->operands[0]->type;
	uint64_t left = value_number(value->operands[0], evaluation);

	if (id == (left ? OP_EITHER : OP_BOTH))
		return left != 0;
	uint64_t right = value_number(value->operands[1], evaluation);

	if (id == OP_SHIFT_LEFT || id == OP_SHIFT_RIGHT)
		right &= 8 * type.size - 1;
	evaluation->faulted |= id >= OP_DIVIDE && !right;
	return type.is_signed ? apply_signed(id, (int64_t)left, (int64_t)right)
			      : operator_apply(id, left, right);
}

/* Of a kind whose result is then cut to its type. */
static uint64_t compute_uncut(const struct value *value, struct evaluation *evaluation)
{
	const struct value *operand = value->operands[0];

	switch (value->kind) {
	case VALUE_OPERATOR:
		return operate(value, evaluation);
	case VALUE_BYTE_SWAP:
		return __builtin_bswap64(value_number(operand, evaluation)) >>
		       (64 - 8 * value->type.size);
	case VALUE_ELEMENT:
		return load(evaluation, value_bytes(operand, evaluation), 0, value->type.size);
	default:
		return value_number(operand, evaluation);
	}
}

uint64_t value_compute(const struct value *value, struct evaluation *evaluation)
{
	switch (value->kind) {
	case VALUE_CONSTANT:
		return value->number;
	case VALUE_LOAD:
		return load(evaluation, evaluation->record, value->number, value->size);
	case VALUE_SIGNED_LOAD:
		return sign_extended(
			load(evaluation, evaluation->record, value->number, value->size),
			value->size);
	case VALUE_OPERATOR:
	case VALUE_CAST:
	case VALUE_BYTE_SWAP:
	case VALUE_ELEMENT:
		return c_type_convert(value->type, compute_uncut(value, evaluation));
	case VALUE_ARRAY_SIZE:
		return field_bytes(value->field, evaluation->record).size;
	case VALUE_CHOICE:
		return value_number(chosen(value, evaluation), evaluation);
	case VALUE_PACKED:
		return packed_number(value->size, evaluation);
	default:
		evaluation->unknown = true;
		return 0;
	}
}
