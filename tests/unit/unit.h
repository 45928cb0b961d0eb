// SPDX-License-Identifier: LGPL-2.1-or-later
/* CUnit cases that register themselves. A case's suite is the file that it is in. */
#pragma once

#include <CUnit/CUnit.h>

#include "base/error.h"

void unit_register(const char *file, const char *name, void (*run)(void));

#define TEST(name)                                                                                 \
	static void test_##name(void);                                                             \
	__attribute__((constructor)) static void register_##name(void)                             \
	{                                                                                          \
		unit_register(__FILE__, #name, test_##name);                                       \
	}                                                                                          \
	static void test_##name(void)

/* Assertions that show the values. The MUST forms end the case. */
#define CHECK_EQUAL(actual, expected) check_near(actual, expected, 0, #actual, __FILE__, __LINE__)
#define CHECK_NEAR(actual, expected, slack)                                                        \
	check_near(actual, expected, slack, #actual, __FILE__, __LINE__)
#define CHECK_TEXT(actual, expected) check_text(actual, expected, true, __FILE__, __LINE__)
#define CHECK_CONTAINS(actual, part) check_text(actual, part, false, __FILE__, __LINE__)
#define MUST(condition)                                                                            \
	do {                                                                                       \
		if (!(condition))                                                                  \
			unit_stop(#condition, __FILE__, __LINE__);                                 \
		CU_PASS(condition);                                                                \
	} while (0)
#define MUST_SUCCEED(call) MUST((call) >= 0)

void check_near(__int128 actual, __int128 expected, __int128 slack, const char *what,
		const char *file, int line);
void check_text(const char *actual, const char *expected, bool whole, const char *file, int line);
__attribute__((noreturn)) void unit_stop(const char *what, const char *file, int line);

/* SplitMix64, so that a seed gives the same case everywhere. */
uint64_t random_next(uint64_t *seed);

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return random_next(seed) % limit;
}
