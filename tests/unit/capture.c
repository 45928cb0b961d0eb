// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/losses.h"
#include "capture/proc_maps.h"
#include "setup/own_events.h"
#include "setup/setup.h"
#include "tracefs/events.h"
#include "tracefs/functions.h"
#include "unit.h"

TEST(event_patterns)
{
	static const char *const matching[] = { "all",	  "sched",	   "sched_switch",
						"sched:", ":sched_switch", "sched/sched_switch",
						"*:*",	  "*swi*",	   "sch?d:*[gh]" };
	static const char *const others[] = { "",      "switch",      "sched_switch:",
					      "irq:*", "sched:sched", "sched:sched_switch:x" };

	for (size_t i = 0; i < ARRAY_SIZE(matching); i++)
		CHECK_EQUAL(event_matches(matching[i], "sched:sched_switch"), true);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		CHECK_EQUAL(event_matches(others[i], "sched:sched_switch"), false);
	CHECK_EQUAL(event_matches("all", "ftrace:print"), false);
	CHECK_EQUAL(event_matches("*", "ftrace:print"), false);
	CHECK_EQUAL(event_matches("ftrace:print", "ftrace:print"), true);
}

static void check_functions(const char *pattern, const char *module, const char *expected)
{
	AUTO_NAMES known = {};
	AUTO_BUFFER chosen = {};

	MUST_SUCCEED(names_split(
		&known,
		"vfs_read\nvfs_readv\nf.isra.0\nsnd_read [snd]\n__ftrace_invalid_address___64",
		"\n"));
	if (functions_match(&known, pattern, module, &chosen) < 0)
		CHECK_CONTAINS(error_message(), expected);
	else
		CHECK_TEXT(buffer_text(&chosen), expected);
}

TEST(function_patterns)
{
	check_functions("vfs_read", NULL, "vfs_read\n");
	check_functions("*read", NULL, "vfs_read\nsnd_read [snd]\n");
	check_functions("f.*", NULL, "f.isra.0\n");
	check_functions("^vfs_.*v", NULL, "vfs_readv\n");
	check_functions("[[:alpha:]]*_readv$", NULL, "vfs_readv\n");
	check_functions("*", "snd", "snd_read [snd]\n");
	check_functions(":mod:snd", NULL, "snd_read [snd]\n");
	check_functions("*", "usb", "no function of a loaded module 'usb'");
	check_functions("__ftrace*", NULL, "no function matches");
	check_functions("vfs_raed", NULL, "did you mean vfs_read");
	check_functions("a[", NULL, "not a regular expression");
	CHECK_EQUAL(function_is_command("schedule:traceoff"), true);
	CHECK_EQUAL(function_is_command("*:mod:snd"), false);
	CHECK_EQUAL(function_is_command("[[:alpha:]]*"), false);
}

/* The kernel wants a comma after each 32 bits, and no bit of a CPU that it lacks. */
TEST(masks_of_any_width_keep_their_cpus)
{
	for (uint64_t seed = 1, round = 0; round < 500; round++) {
		int count = 1 + (int)random_below(&seed, 200);
		uint32_t words[7];
		AUTO_BUFFER typed = {};
		AUTO_BUFFER expected = {};
		AUTO_BUFFER mask = {};

		buffer_add_text(&typed, round % 2 ? "0x" : "");
		for (int i = 6; i >= 0; i--) {
			int bits = MIN(count - 32 * i, 32);

			words[i] = (uint32_t)random_next(&seed) | !i;
			buffer_printf(&typed, "%08X%s", words[i], round % 3 || !i ? "" : ",");
			if (bits > 0)
				buffer_printf(&expected, "%0*x%s", howmany(bits, 4),
					      words[i] & UINT32_MAX >> (32 - bits), i ? "," : "");
		}
		MUST_SUCCEED(cpumask_format(buffer_text(&typed), count, &mask));
		CHECK_TEXT(buffer_text(&mask), buffer_text(&expected));
	}
}

TEST(every_event_is_kept_or_counted)
{
	for (uint64_t seed = 2, round = 0; round < 500; round++) {
		struct event_counts counts = {};
		uint64_t written = 0, stored = 0, worst = 0;

		for (uint32_t cpu = 0; cpu < 4; cpu++) {
			struct cpu_stats stats = { .entries = random_below(&seed, 3),
						   .overwritten = random_below(&seed, 90000),
						   .dropped = random_below(&seed, 3),
						   .read = 10 + random_below(&seed, 9000) };
			uint64_t kept = stats.read - random_below(&seed, 3);

			MUST_SUCCEED(event_counts_add(
				&counts, &(struct cpu_outcome){ .cpu = cpu,
								.stats = stats,
								.events = kept,
								.bytes = kept * 40,
								.size_limited = round % 2 }));
			written += stats.entries + stats.overwritten + stats.dropped + stats.read;
			worst = MAX(worst, (stats.overwritten + stats.dropped) * 40);
		}
		array_for_each(loss, &counts.losses.cpus)
			stored += loss->overwritten + loss->dropped;
		CHECK_EQUAL(counts.events + stored, written);
		CHECK_EQUAL(counts.in_kernel + counts.unsaved + counts.cut, stored);
		CHECK_NEAR(event_counts_sufficient_kb(&counts, 100), (100 + worst / 1024) * 12 / 10,
			   (100 + worst / 1024) / 10);
		array_free(&counts.losses.cpus);
	}
}

TEST(stats_tell_overrun_from_commit_overrun)
{
	struct cpu_stats stats = stats_parse(
		"CPU: 0\nentries: 1\noverrun: 20\ncommit overrun: 300\nbytes: 9\ndropped events: 4000\nread events: 5\n");

	CHECK_EQUAL(stats.entries, 1);
	CHECK_EQUAL(stats.overwritten, 20);
	CHECK_EQUAL(stats.dropped, 4300);
	CHECK_EQUAL(stats_since((struct cpu_stats){ .overwritten = 5 }, stats).overwritten, 15);
	CHECK_EQUAL(
		stats_since((struct cpu_stats){ .overwritten = 5, .read = 9 }, stats).overwritten,
		20);
}

TEST(the_last_map_of_a_process_counts)
{
	struct option_list options = {};

	MUST_SUCCEED(proc_maps_add_options(
		"=26 old\n1000-2000 r-xp 0 08:01 7 /old\n"
		"=26 a b\n3000-4000 r-xp 0 08:01 7    /with space\n5000-6000 rw-p 0 00:00 0 \n"
		"=26 gone\n",
		&options));
	MUST(options.all.count == 1);
	CHECK_TEXT((const char *)options.all.items->data, "1a 1 a b\n3000 4000 /with space\n");
	options_free(&options);
}

TEST(consecutive_threads_make_a_range)
{
	AUTO_BUFFER filter = {};

	MUST_SUCCEED(own_events_condition("pid", "7 8 9 20 3 4 ", &filter));
	CHECK_TEXT(buffer_text(&filter), "(pid<7||pid>9)&&pid!=20&&(pid<3||pid>4)");
}
