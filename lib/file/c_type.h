// SPDX-License-Identifier: LGPL-2.1-or-later
/* The integer and pointer types of a kernel's C, and the rules by which C converts them. */
#pragma once

#include "base/base.h"

struct c_type {
	uint32_t size; /* 0 if it is not known */
	bool is_signed, is_bool, is_pointer;
	bool target_is_signed;
	uint32_t target_size; /* of what a pointer points to; 0 if it is not known */
};

#define C_INT ((struct c_type){ .size = 4, .is_signed = true })

static inline struct c_type c_unsigned(uint32_t size)
{
	return (struct c_type){ .size = size };
}

static inline struct c_type c_pointer_to(struct c_type target, unsigned long_size)
{
	return (struct c_type){ .size = long_size,
				.is_pointer = true,
				.target_size = target.size,
				.target_is_signed = target.is_signed };
}

/* For a name such as "unsigned long", "const char *" or "gfp_t". */
struct c_type c_type_named(struct span name, unsigned long_size);

/* Whether @word is one of C's own for types, or a typedef that c_type_named() knows. */
bool c_type_knows(struct span word);

/* The integer promotions, and the usual arithmetic conversions. */
struct c_type c_type_promoted(struct c_type type);
struct c_type c_type_common(struct c_type a, struct c_type b);

/* A number of any type is held in 64 bits, with its sign extended. */
static inline uint64_t c_type_convert(struct c_type type, uint64_t number)
{
	unsigned unused = type.size && type.size < 8 ? 64 - 8 * type.size : 0;

	if (type.is_bool)
		return number != 0;
	return type.is_signed ? (uint64_t)((int64_t)(number << unused) >> unused)
			      : number << unused >> unused;
}
