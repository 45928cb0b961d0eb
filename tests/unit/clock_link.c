// SPDX-License-Identifier: LGPL-2.1-or-later
/* A link's stated bound against the truth, over random links and oscillators. */
#include <math.h>

#include "clock/link.h"
#include "unit.h"

#define LINKS 400
#define PROBES 200

/* A far oscillator whose rate moves evenly by @wander over the run, behind a link. */
struct trial {
	uint64_t seed;
	uint64_t near_start, far_start, length_ns;
	long double drift, wander;
	uint64_t delay_ns[2], jitter_ns[2]; /* there, and back */
};

static uint64_t far_reading(const struct trial *trial, uint64_t near)
{
	long double elapsed = near - trial->near_start;

	return trial->far_start +
	       llroundl(elapsed *
			(1 + trial->drift + trial->wander * elapsed / trial->length_ns / 2));
}

static uint64_t any_size(uint64_t *seed, unsigned most_bits)
{
	return random_below(seed, UINT64_C(1) << random_below(seed, most_bits + 1));
}

static struct trial plan_trial(uint64_t seed)
{
	struct trial trial = { .seed = seed };

	trial.near_start = any_size(&trial.seed, 58);
	trial.far_start = any_size(&trial.seed, 58);
	trial.length_ns = 100 * NS_PER_MS + any_size(&trial.seed, 44);
	trial.drift = ((long double)random_below(&trial.seed, 401) - 200) * 1e-6L;
	trial.wander = ((long double)random_below(&trial.seed, 21) - 10) * 1e-6L;
	for (int way = 0; way < 2; way++) {
		trial.delay_ns[way] = 100 + any_size(&trial.seed, 23);
		trial.jitter_ns[way] = 1 + any_size(&trial.seed, 23);
	}
	return trial;
}

static uint64_t travel(struct trial *trial, int way)
{
	return trial->delay_ns[way] + random_below(&trial->seed, trial->jitter_ns[way]);
}

static struct clock_link measure(struct trial *trial, uint64_t count)
{
	struct clock_link link = { .far_clock = CLK_MONO_RAW };

	for (uint64_t i = 0; i < count; i++) {
		uint64_t sent = trial->near_start + trial->length_ns / (count - 1) * i;
		uint64_t heard = sent + travel(trial, 0);
		uint64_t answered = heard + any_size(&trial->seed, 16);
		struct link_bracket bracket = { .sent = sent,
						.heard = far_reading(trial, heard),
						.answered = far_reading(trial, answered),
						.returned = answered + travel(trial, 1),
						.cpu = ANY_CPU };

		MUST_SUCCEED(array_append(&link.brackets, bracket));
	}
	return link;
}

/* Returns the bound. */
static uint64_t judge(struct trial *trial, const struct clock_link *link)
{
	struct link_model *model = link_model_build(link);

	MUST(model && link_model_map(model));
	struct map_cursor cursor = map_cursor_on(link_model_map(model), AXIS_VALUE);
	uint64_t bound = link_model_bound(model), previous = 0;
	uint64_t first = trial->near_start + trial->delay_ns[0] + trial->jitter_ns[0];
	uint64_t last = array_last(&link->brackets)->sent;

	MUST(bound != BOUND_UNKNOWN);
	for (uint64_t near = first; near < last; near += (last - first) / PROBES) {
		uint64_t shown = map_cursor_apply(&cursor, far_reading(trial, near));

		CHECK_NEAR((int64_t)(shown - near), 0, bound);
		CU_ASSERT((int64_t)(shown - previous) >= 0 || near == first);
		previous = shown;
	}
	link_model_free(model);
	return bound;
}

TEST(no_time_is_further_from_the_truth_than_the_bound)
{
	for (uint64_t seed = 0; seed < LINKS; seed++) {
		struct trial trial = plan_trial(seed);
		struct clock_link link = measure(&trial, 2 + any_size(&trial.seed, 7));

		judge(&trial, &link);
		clock_link_free(&link);
	}
}

/* Half of the round trip is the best that any method can state, whichever way is the slow one. */
TEST(the_bound_is_close_to_half_of_the_quickest_round_trip)
{
	for (uint64_t there_ns = 100000; there_ns < 1000000; there_ns += 200000) {
		struct trial trial = { .length_ns = 10 * NS_PER_SEC,
				       .drift = 50e-6L,
				       .delay_ns = { there_ns, 1000000 - there_ns },
				       .jitter_ns = { 1, 1 } };
		struct clock_link link = measure(&trial, 100);

		CHECK_NEAR(judge(&trial, &link), 505000, 5000);
		clock_link_free(&link);
	}
}

TEST(jitter_of_ten_times_the_delay_hardly_widens_the_bound)
{
	struct trial trial = { .length_ns = 10 * NS_PER_SEC,
			       .drift = -30e-6L,
			       .delay_ns = { 100000, 100000 },
			       .jitter_ns = { 1000000, 1000000 } };
	struct clock_link link = measure(&trial, 400);

	CU_ASSERT(judge(&trial, &link) < 200000);
	clock_link_free(&link);
}

TEST(a_far_clock_that_jumped_has_no_known_bound)
{
	struct trial trial = { .length_ns = 10 * NS_PER_SEC,
			       .delay_ns = { 100000, 100000 },
			       .jitter_ns = { 1, 1 } };
	struct clock_link link = measure(&trial, 100);

	/* As when the far machine was paused, and its clock with it. */
	for (size_t i = 50; i < link.brackets.count; i++) {
		link.brackets.items[i].sent += NS_PER_SEC;
		link.brackets.items[i].returned += NS_PER_SEC;
	}
	struct link_model *model = link_model_build(&link);

	MUST(model);
	CHECK_EQUAL(link_model_bound(model), BOUND_UNKNOWN);
	link_model_free(model);
	clock_link_free(&link);
}
