// SPDX-License-Identifier: LGPL-2.1-or-later
/* Our number writers against the C library's. */
#include <stdio.h>

#include "base/digits.h"
#include "render/specifier.h"
#include "unit.h"

/* Of any length, and often next to a power of ten. */
static uint64_t next_number(uint64_t *seed)
{
	uint64_t power = 1;

	if (random_below(seed, 2))
		return random_next(seed) >> random_below(seed, 64);
	for (uint64_t digits = random_below(seed, 20); digits; digits--)
		power *= 10;
	return power + random_below(seed, 3) - 1;
}

TEST(plain_numbers_are_written_as_printf_writes_them)
{
	AUTO_BUFFER ours = {};
	uint64_t seed = 1;
	char expected[80];

	for (int i = 0; i < 20000; i++) {
		uint64_t value = i == 0 ? UINT64_C(1) << 63 : next_number(&seed);

		value = i % 3 == 1 ? -value : value;
		ours.size = 0;
		buffer_add_decimal(&ours, value);
		buffer_add_signed(&ours, (int64_t)value);
		buffer_add_hex(&ours, value);
		snprintf(expected, sizeof(expected), "%" PRIu64 "%" PRId64 "%" PRIx64, value,
			 (int64_t)value, value);
		CHECK_TEXT(buffer_text(&ours), expected);
	}
}

static const char *pick(uint64_t *seed, const char *const *choices, size_t count)
{
	return choices[random_below(seed, count)];
}

#define PICK(seed, ...)                                                                            \
	pick(seed, (const char *[]){ __VA_ARGS__ },                                                \
	     sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *))

TEST(conversions_are_written_as_printf_writes_them)
{
	AUTO_BUFFER ours = {};
	uint64_t seed = 2;
	char format[32], expected[80];

	for (int i = 0; i < 20000; i++) {
		uint64_t value = i % 5 ? next_number(&seed) * (i % 2 ? 1 : -1) : 0;
		struct specifier conversion;

		snprintf(format, sizeof(format), "%%%s%s%s%s%s%s", PICK(&seed, "", "-", "#", "+"),
			 PICK(&seed, "", "0", "#0"), PICK(&seed, "", "1", "7", "25"),
			 PICK(&seed, "", "", ".", ".0", ".3", ".23"),
			 PICK(&seed, "", "hh", "h", "ll"),
			 PICK(&seed, "d", "i", "u", "x", "X", "o"));
		struct span text = span_of_string(format);

		ours.size = 0;
		MUST(specifier_next(&text, &ours, &conversion) == 1 && text.size == 0);
		specifier_add_number(&ours, &conversion, value);
		if (strstr(format, "ll"))
			snprintf(expected, sizeof(expected), format, (long long)value);
		else
			snprintf(expected, sizeof(expected), format, (int)value);
		CHECK_TEXT(buffer_text(&ours), expected);
	}
}
