// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/histogram.h"
#include "base/array.h"
#include "unit.h"

static int by_value(const void *a, const void *b)
{
	return compare_values(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Fills both with the same values, spread over a random number of powers of two. */
static size_t fill(struct histogram *histogram, uint64_t *sorted, size_t limit, uint64_t seed)
{
	size_t count = 1 + random_below(&seed, limit);
	unsigned spread = 1 + random_below(&seed, 64);

	for (size_t i = 0; i < count; i++) {
		sorted[i] = random_next(&seed) >> (63 - random_below(&seed, spread));
		MUST_SUCCEED(histogram_add(histogram, sorted[i], i));
	}
	qsort(sorted, count, sizeof(*sorted), by_value);
	return count;
}

TEST(percentiles_are_within_one_percent)
{
	static const unsigned ranks[] = { 1, 500, 900, 990, 999, 1000 };
	uint64_t sorted[2000];

	for (uint64_t seed = 0; seed < 100; seed++) {
		struct histogram histogram = {};
		size_t count = fill(&histogram, sorted, ARRAY_SIZE(sorted), seed);

		CHECK_EQUAL(histogram.tally.min, sorted[0]);
		CHECK_EQUAL(histogram.tally.max, sorted[count - 1]);
		for (size_t i = 0; i < ARRAY_SIZE(ranks); i++) {
			uint64_t exact = sorted[(count * ranks[i] + 999) / 1000 - 1];

			CHECK_NEAR(histogram_percentile(&histogram, ranks[i]), exact, exact / 125);
		}
		histogram_free(&histogram);
	}
}

TEST(bars_hold_exactly_the_values_in_their_ranges)
{
	uint64_t sorted[300];

	for (uint64_t seed = 0; seed < 200; seed++) {
		struct histogram histogram = {};
		struct histogram_bar bars[40];
		size_t count = fill(&histogram, sorted, ARRAY_SIZE(sorted), seed), at = 0;
		size_t limit = 2 + seed % 39, bar_count = histogram_bars(&histogram, bars, limit);

		MUST(bar_count >= 1 && bar_count <= limit);
		for (size_t i = 0; i < bar_count; i++) {
			size_t first = at;

			while (at < count && sorted[at] >= bars[i].least &&
			       sorted[at] <= bars[i].most)
				at++;
			CHECK_EQUAL(bars[i].count, at - first);
		}
		CHECK_EQUAL(at, count);
		histogram_free(&histogram);
	}
}

TEST(merged_tallies_keep_the_times_of_their_extremes)
{
	struct tally a = {}, b = {};

	tally_add(&a, 5, 100);
	tally_add(&b, 9, 200);
	tally_add(&b, 2, 300);
	tally_merge(&a, &b);
	tally_merge(&a, &(struct tally){});
	CHECK_EQUAL(a.count, 3);
	CHECK_EQUAL(a.total, 16);
	CHECK_EQUAL(a.min_at, 300);
	CHECK_EQUAL(a.max_at, 200);
}
