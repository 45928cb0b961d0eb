// SPDX-License-Identifier: LGPL-2.1-or-later
/* 128-bit integers in two's complement. Compilers have a type for them only on 64-bit machines. */
#pragma once

#include "base/base.h"

struct wide {
	uint64_t high, low;
};

static inline struct wide wide_of(uint64_t value)
{
	return (struct wide){ .low = value };
}

static inline struct wide wide_of_signed(int64_t value)
{
	return (struct wide){ .high = value < 0 ? UINT64_MAX : 0, .low = value };
}

static inline bool wide_is_zero(struct wide value)
{
	return !(value.high | value.low);
}

static inline bool wide_is_negative(struct wide value)
{
	return value.high >> 63;
}

static inline struct wide wide_add(struct wide a, struct wide b)
{
	return (struct wide){ .high = a.high + b.high + (a.low + b.low < a.low),
			      .low = a.low + b.low };
}

static inline struct wide wide_subtract(struct wide a, struct wide b)
{
	return (struct wide){ .high = a.high - b.high - (a.low < b.low), .low = a.low - b.low };
}

static inline struct wide wide_negate(struct wide value)
{
	return wide_subtract(wide_of(0), value);
}

/* As signed numbers: -1, 0 or 1. */
static inline int wide_compare(struct wide a, struct wide b)
{
	if (a.high != b.high)
		return (int64_t)a.high < (int64_t)b.high ? -1 : 1;
	return (a.low > b.low) - (a.low < b.low);
}

/* The shifts take a @count below 128. */
static inline struct wide wide_shift_left(struct wide value, unsigned count)
{
	if (count >= 64)
		return (struct wide){ .high = value.low << (count - 64) };
	return (struct wide){ .high = value.high << count | value.low >> 1 >> (63 - count),
			      .low = value.low << count };
}

static inline struct wide wide_shift_right(struct wide value, unsigned count)
{
	if (count >= 64)
		return wide_of(value.high >> (count - 64));
	return (struct wide){ .high = value.high >> count,
			      .low = value.low >> count | value.high << 1 << (63 - count) };
}

/* Rounds down. */
static inline struct wide wide_shift_right_signed(struct wide value, unsigned count)
{
	uint64_t sign = wide_is_negative(value) ? UINT64_MAX : 0;
	struct wide shifted = wide_shift_right(
		(struct wide){ .high = value.high ^ sign, .low = value.low ^ sign }, count);

	return (struct wide){ .high = shifted.high ^ sign, .low = shifted.low ^ sign };
}

/* The two that a 32-bit machine does in steps. All machines have them, so that they are tested. */
struct wide wide_multiply_in_steps(uint64_t a, uint64_t b);
struct wide wide_divide_in_steps(struct wide a, struct wide b);

static inline struct wide wide_multiply(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
	unsigned __int128 product = (unsigned __int128)a * b;

	return (struct wide){ .high = product >> 64, .low = product };
#else
	return wide_multiply_in_steps(a, b);
#endif
}

/* Unsigned, and @b is not 0. */
static inline struct wide wide_divide(struct wide a, struct wide b)
{
#ifdef __SIZEOF_INT128__
	unsigned __int128 quotient = ((unsigned __int128)a.high << 64 | a.low) /
				     ((unsigned __int128)b.high << 64 | b.low);

	return (struct wide){ .high = quotient >> 64, .low = quotient };
#else
	return wide_divide_in_steps(a, b);
#endif
}

/* The low 128 bits, which are the same for signed and unsigned numbers. */
static inline struct wide wide_product(struct wide a, struct wide b)
{
	struct wide product = wide_multiply(a.low, b.low);

	product.high += a.high * b.low + a.low * b.high;
	return product;
}

/* Rounds towards 0, as C does. */
struct wide wide_divide_signed(struct wide a, struct wide b);

static inline uint64_t wide_divide_up(struct wide a, uint64_t b)
{
	return wide_divide(wide_add(a, wide_of(b - 1)), wide_of(b)).low;
}
