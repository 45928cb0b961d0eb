// SPDX-License-Identifier: LGPL-2.1-or-later
/* C's binary operators on 64 bits, as print formats and filters use them. None can trap. */
#pragma once

#include "base/base.h"

enum operator_id {
	OP_EITHER,
	OP_BOTH,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_AT_MOST,
	OP_AT_LEAST,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_LESS,
	OP_GREATER,
	OP_OR,
	OP_XOR,
	OP_AND,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_NONE,
};

const char *operator_text(enum operator_id id);

/* The longest operator that @text starts with, or OP_NONE. */
enum operator_id operator_at(struct span text);

/* Operands are unsigned. Division by zero gives 0, and shifts count modulo 64. */
static inline uint64_t operator_apply(enum operator_id id, uint64_t a, uint64_t b)
{
	switch (id) {
	case OP_EITHER:
		return a || b;
	case OP_BOTH:
		return a && b;
	case OP_EQUAL:
		return a == b;
	case OP_UNEQUAL:
		return a != b;
	case OP_AT_MOST:
		return a <= b;
	case OP_AT_LEAST:
		return a >= b;
	case OP_SHIFT_LEFT:
		return a << (b & 63);
	case OP_SHIFT_RIGHT:
		return a >> (b & 63);
	case OP_LESS:
		return a < b;
	case OP_GREATER:
		return a > b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_AND:
		return a & b;
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b ? a / b : 0;
	case OP_REMAINDER:
		return b ? a % b : 0;
	default:
		return 0;
	}
}
