// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <sys/stat.h>

#include "base/human.h"
#include "base/io.h"
#include "base/map.h"
#include "base/nearest.h"
#include "base/output_file.h"
#include "base/parse.h"
#include "present/json.h"
#include "unit.h"

TEST(a_map_agrees_with_an_array_through_random_changes)
{
	static char present[500];
	struct map map = {};
	uint64_t seed = 3;

	for (int round = 0; round < 20000; round++) {
		uint64_t key = random_below(&seed, sizeof(present));

		MUST(map_get(&map, key << 20) == (present[key] ? &present[key] : NULL));
		present[key] = (char)random_below(&seed, 2);
		if (present[key])
			MUST_SUCCEED(map_put(&map, key << 20, &present[key]));
		else
			map_remove(&map, key << 20);
	}
	map_free(&map, NULL);
}

TEST(numbers_are_read_as_people_type_them)
{
	struct cpu_set cpus = {};
	int64_t value;

	MUST(parse_integer(" 010 ", 0, 99, &value) == 0 && value == 10);
	MUST(parse_integer("0x1F", 0, 99, &value) == 0 && value == 31);
	MUST(parse_integer("5k", 0, 99, &value) < 0 && parse_integer("100", 0, 99, &value) < 0);
	MUST(parse_seconds("1800000000.000000001", &value) == 0 && value == 1800000000000000001);
	MUST(parse_seconds(".5", &value) == 0 && value == NS_PER_SEC / 2);
	MUST(parse_seconds("1,5", &value) < 0 && parse_seconds("99999999999", &value) < 0);
	MUST_SUCCEED(parse_cpu_list("0, 2-3:9\n", &cpus));
	CHECK_EQUAL(CPU_COUNT_S(sizeof(cpus), cpus.bits), 4);
	MUST(parse_cpu_list("3-1", &cpus) < 0 && parse_cpu_list("1-", &cpus) < 0 &&
	     parse_cpu_list("99999", &cpus) < 0);
}

TEST(quantities_keep_three_digits)
{
	CHECK_TEXT(human_duration(999).text, "999 ns");
	CHECK_TEXT(human_duration(999600).text, "1.00 ms");
	CHECK_TEXT(human_duration(-12440).text, "-12.4 us");
	CHECK_TEXT(human_size(3 << 19).text, "1.50 MiB");
}

TEST(json_strings_are_valid_for_any_bytes)
{
	AUTO_BUFFER out = {};

	json_add_string(&out, span_of_string("a\"\\\n\t<\xc3\xa9\xff\xed\xa0\x80\xc3"));
	CHECK_TEXT(buffer_text(&out),
		   "\"a\\\"\\\\\\n\\u0009\\u003c\xc3\xa9\\u00ff\\u00ed\\u00a0\\u0080\\u00c3\"");
}

TEST(only_the_nearest_names_are_suggested)
{
	struct nearest nearest = { .typed = "sched_swich" };

	nearest_offer(&nearest, "sched_stat");
	nearest_offer(&nearest, "sched_switch");
	nearest_offer(&nearest, "irq");
	CHECK_TEXT(nearest_hint(&nearest), " (did you mean sched_switch?)");
}

static void replace_file(const char *path, const char *text, bool commit)
{
	AUTO_OUTPUT_FILE file = {};

	MUST_SUCCEED(output_file_open(&file, path));
	MUST_SUCCEED(write_all(file.fd, text, strlen(text), path));
	if (commit)
		MUST_SUCCEED(output_file_commit(&file));
}

TEST(an_output_file_replaces_the_old_one_only_when_whole_and_follows_no_link)
{
	AUTO_BUFFER text = {};

	replace_file("old", "first ", true);
	replace_file("old", "abandoned ", false);
	MUST(symlink("old", "link") == 0);
	replace_file("link", "second", true);
	MUST_SUCCEED(read_file("old", &text));
	MUST_SUCCEED(read_file("link", &text));
	CHECK_TEXT(buffer_text(&text), "first second");
	MUST(unlink("old") == 0 && unlink("link") == 0);
}
