// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/wide.h"

struct wide wide_multiply_in_steps(uint64_t a, uint64_t b)
{
	uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
	struct wide ends = { .high = a_high * b_high, .low = a_low * b_low };
	struct wide middle = wide_add(wide_of(a_high * b_low), wide_of(a_low * b_high));

	return wide_add(ends, wide_shift_left(middle, 32));
}

static bool is_below(struct wide a, struct wide b)
{
	return a.high != b.high ? a.high < b.high : a.low < b.low;
}

struct wide wide_divide_in_steps(struct wide a, struct wide b)
{
	struct wide quotient = {};

	if (!a.high && !b.high)
		return wide_of(a.low / b.low);
	for (unsigned bit = 128; bit--;) {
		if (is_below(wide_shift_right(a, bit), b))
			continue;
		a = wide_subtract(a, wide_shift_left(b, bit));
		quotient = wide_add(quotient, wide_shift_left(wide_of(1), bit));
	}
	return quotient;
}

static struct wide magnitude(struct wide value)
{
	return wide_is_negative(value) ? wide_negate(value) : value;
}

struct wide wide_divide_signed(struct wide a, struct wide b)
{
	struct wide quotient = wide_divide(magnitude(a), magnitude(b));

	return wide_is_negative(a) != wide_is_negative(b) ? wide_negate(quotient) : quotient;
}
