// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/pairing.h"
#include "unit.h"

#define KEYS 12
#define STEPS 5000

static struct pair_key key_number(uint64_t number)
{
	return (struct pair_key){ number % 2, number / 2 % 2, number / 4 };
}

static void open_at(struct pairing *pairing, struct pair_key key, uint64_t ts)
{
	struct opening *opening = pairing_open(pairing, key);

	MUST(opening);
	opening->ts = ts;
}

TEST(pairing_is_a_stack_for_each_key)
{
	static uint64_t stacks[KEYS][STEPS];
	size_t depths[KEYS] = {}, unmatched = 0;
	struct pairing pairing = {};
	uint64_t seed = 1;

	for (uint64_t ts = 1; ts <= STEPS; ts++) {
		uint64_t key = random_below(&seed, KEYS);

		if (random_below(&seed, 2)) {
			open_at(&pairing, key_number(key), ts);
			stacks[key][depths[key]++] = ts;
			continue;
		}
		const struct opening *opening = pairing_close(&pairing, key_number(key));

		unmatched += !depths[key];
		CHECK_EQUAL(opening ? opening->ts : 0,
			    depths[key] ? stacks[key][--depths[key]] : 0);
	}
	CHECK_EQUAL(pairing.unmatched, unmatched);
	pairing_free(&pairing);
}

TEST(a_restart_gives_up_the_stale_half)
{
	struct pairing pairing = {};

	open_at(&pairing, key_number(1), 10);
	MUST(pairing_restart(&pairing, key_number(1)));
	CHECK_EQUAL(pairing.abandoned, 1);
	MUST(pairing_close(&pairing, key_number(1)));
	MUST(!pairing_close(&pairing, key_number(1)));
	pairing_free(&pairing);
}

TEST(past_the_limit_the_oldest_halves_go)
{
	struct pairing pairing = {};

	open_at(&pairing, key_number(0), 1);
	for (uint64_t i = 0; i <= PAIRING_LIMIT; i++)
		open_at(&pairing, key_number(1), i);
	CHECK_EQUAL(pairing.open, PAIRING_LIMIT);
	CHECK_EQUAL(pairing.over_limit, 2);
	MUST(!pairing_find(&pairing, key_number(0)));
	CHECK_EQUAL(pairing_find(&pairing, key_number(1))->ts, PAIRING_LIMIT);
	pairing_free(&pairing);
}
