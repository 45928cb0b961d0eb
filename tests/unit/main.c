// SPDX-License-Identifier: LGPL-2.1-or-later
/* unit-tests --list names the cases; unit-tests [SUITE:CASE] runs one, or all. */
#include <CUnit/Basic.h>
#include <stdio.h>

#include "base/array.h"
#include "unit.h"

struct unit_case {
	char id[160];
	const char *file;
	void (*run)(void);
};

static ARRAY(struct unit_case) cases;

void unit_register(const char *file, const char *name, void (*run)(void))
{
	struct unit_case *added = array_push(&cases);
	const char *suite = basename(file);

	if (!added)
		abort();
	*added = (struct unit_case){ .file = file, .run = run };
	snprintf(added->id, sizeof(added->id), "%.*s:%s", (int)strcspn(suite, "."), suite, name);
}

void check_near(__int128 actual, __int128 expected, __int128 slack, const char *what,
		const char *file, int line)
{
	bool near = actual >= expected - slack && actual <= expected + slack;
	char message[512] = "";

	if (!near)
		snprintf(message, sizeof(message), "%s is %" PRId64 ", not %" PRId64 " +- %" PRId64,
			 what, (int64_t)actual, (int64_t)expected, (int64_t)slack);
	CU_assertImplementation(near, line, message, file, "", CU_FALSE);
}

void check_text(const char *actual, const char *expected, bool whole, const char *file, int line)
{
	bool matches =
		actual && (whole ? streq(actual, expected) : strstr(actual, expected) != NULL);
	char message[2048] = "";

	if (!matches)
		snprintf(message, sizeof(message), "got \"%s\", wanted \"%s\"",
			 actual ? actual : "NULL", expected);
	CU_assertImplementation(matches, line, message, file, "", CU_FALSE);
}

void unit_stop(const char *what, const char *file, int line)
{
	char message[2048];

	snprintf(message, sizeof(message), "%s (last error: %s)", what, error_message());
	CU_assertImplementation(CU_FALSE, line, message, file, "", CU_TRUE);
	abort();
}

uint64_t random_next(uint64_t *seed)
{
	uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);

	mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
	return mixed ^ mixed >> 31;
}

int main(int argc, char **argv)
{
	const char *wanted = argc > 1 ? argv[1] : NULL, *file = "";
	CU_pSuite suite = NULL;

	if (wanted && streq(wanted, "--list")) {
		array_for_each(each, &cases)
			puts(each->id);
		return 0;
	}
	CU_initialize_registry();
	array_for_each(each, &cases) {
		if (wanted && !streq(wanted, each->id))
			continue;
		if (!streq(file, each->file))
			suite = CU_add_suite(file = each->file, NULL, NULL);
		CU_add_test(suite, each->id, each->run);
	}
	CU_basic_run_tests();
	bool passed = CU_get_number_of_asserts() && !CU_get_number_of_failures();

	CU_cleanup_registry();
	return !passed;
}
