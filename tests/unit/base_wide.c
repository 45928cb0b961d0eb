// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/wide.h"
#include "unit.h"

typedef unsigned __int128 u128;

/* Of every length, and often all ones, where carries go wrong. */
static u128 random_wide(uint64_t *seed)
{
	u128 bits = (u128)random_next(seed) << 64 | random_next(seed);

	bits = (random_below(seed, 4) ? bits : ~(u128)0) >> random_below(seed, 128);
	return random_below(seed, 4) ? bits : -bits;
}

static struct wide split(u128 value)
{
	return (struct wide){ .high = value >> 64, .low = value };
}

static bool is(struct wide ours, u128 wanted)
{
	return !wide_compare(ours, split(wanted));
}

TEST(wide_numbers_agree_with_the_compilers)
{
	uint64_t seed = 1;

	for (int round = 0; round < 50000; round++) {
		u128 a = random_wide(&seed), b = random_wide(&seed);
		__int128 signed_a = a, signed_b = b;
		unsigned count = random_below(&seed, 128);

		MUST(is(wide_add(split(a), split(b)), a + b));
		MUST(is(wide_subtract(split(a), split(b)), a - b));
		MUST(is(wide_product(split(a), split(b)), a * b));
		MUST(is(wide_multiply_in_steps(a, b), (u128)(uint64_t)a * (uint64_t)b));
		MUST(is(wide_shift_left(split(a), count), a << count));
		MUST(is(wide_shift_right(split(a), count), a >> count));
		MUST(is(wide_shift_right_signed(split(a), count), signed_a >> count));
		MUST(wide_compare(split(a), split(b)) ==
		     (signed_a > signed_b) - (signed_a < signed_b));
		MUST(!b || is(wide_divide_in_steps(split(a), split(b)), a / b));
		MUST(!b || signed_b == -1 ||
		     is(wide_divide_signed(split(a), split(b)), signed_a / signed_b));
	}
}
