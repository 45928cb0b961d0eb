// SPDX-License-Identifier: LGPL-2.1-or-later
/* The typed state of a session, against the notes that released versions leave in a journal. */
#include "capture/session_state.h"
#include "unit.h"

/* Key, subject and text. `recover` must go on reading these, so they never change. */
static const char *const released_notes[][3] = {
	{ "codec", "", "zlib" },
	{ "hooks", "", "a,x/b,y\n" },
	{ "ts_offset", "", "-5" },
	{ "extra_clock", "", "tai" },
	{ "version", "", "7" },
	{ "cpus", "", "300" },
	{ "max_kb", "", "8000000000" },
	{ "all_formats", "", "1" },
	{ "date", "", "1" },
	{ "output", "", "/a b/trace.dat" },
	{ "spool", "", "/a b/ticktrace-1.spool" },
	{ "spool identity", "", "12 0" },
	{ "extracted", "", "1" },
	{ "old_snapshot", "net", "1" },
	{ "spare_before", "net", "CPU: 0\nentries: 1\n" },
	{ "tsc2nsec", "net", "1" },
	{ "header_page", "net", "commit" },
	{ "stats_before", "net", "CPU: 0\nentries: 2\n" },
	{ "page_size", "net", "16384" },
	{ "buffer_kb", "net", "1410" },
	{ "clock", "net", "x86-tsc" },
	{ "setup", "net", "event=net\n" },
	{ "events", "net", "net:netif_rx\n" },
	{ "instance", "net", "s" },
	{ "spare_after", "net", "CPU: 0\nentries: 3\n" },
	{ "stats", "net", "CPU: 0\nentries: 4\n" },
	{ "uncounted", "", "1" },
	{ "phase", "", "2" },
};

static struct journal *released_journal(struct buffer *script)
{
	struct journal *journal = journal_create_dry(script);

	MUST(journal);
	for (size_t i = 0; i < ARRAY_SIZE(released_notes); i++) {
		const char *const *note = released_notes[i];

		MUST_SUCCEED(journal_note(journal, note[0], note[1], note[2]));
	}
	return journal;
}

TEST(a_released_journal_gives_its_session)
{
	AUTO_BUFFER script = {};
	struct journal *journal = released_journal(&script);
	struct session_state state;

	MUST_SUCCEED(session_state_load(journal, &state));
	CHECK_EQUAL(state.phase, PHASE_DRAINED);
	CHECK_EQUAL(state.cpu_count, 300);
	CHECK_TEXT(state.output, "/a b/trace.dat");
	CHECK_TEXT(state.spool_path, "/a b/ticktrace-1.spool");
	CHECK_TEXT(state.spool_identity, "12 0");
	CHECK_EQUAL(state.file_version, 7);
	CHECK_EQUAL(state.codec, CODEC_ZLIB);
	CHECK_EQUAL(state.max_kb, 8000000000);
	CHECK_TEXT(state.ts_offset, "-5");
	CHECK_TEXT(state.extra_clock, "tai");
	CHECK_TEXT(state.hooks, "a,x/b,y\n");
	CHECK_EQUAL(state.all_formats && state.date && state.extracted && state.count_events, true);
	journal_close(journal, false);
}

TEST(a_released_journal_gives_its_whole_instances)
{
	AUTO_BUFFER script = {};
	AUTO_NAMES names = {};
	struct journal *journal = released_journal(&script);

	MUST_SUCCEED(journal_note(journal, "clock", "killed half way", "mono"));
	MUST_SUCCEED(session_instance_names(journal, &names));
	MUST(names.all.count == 1);
	struct session_instance instance = { .name = names.all.items[0] };

	MUST_SUCCEED(session_instance_load(journal, &instance));
	CHECK_TEXT(instance.name, "net");
	CHECK_EQUAL(instance.kind, KIND_SNAPSHOT);
	CHECK_EQUAL(instance.page_size, 16384);
	CHECK_EQUAL(instance.buffer_kb, 1410);
	CHECK_TEXT(instance.header_page, "commit");
	CHECK_TEXT(instance.clock, "x86-tsc");
	CHECK_TEXT(instance.setup, "event=net\n");
	CHECK_TEXT(instance.events, "net:netif_rx\n");
	CHECK_TEXT(instance.snapshot_stats_before, "CPU: 0\nentries: 1\n");
	CHECK_TEXT(instance.stats_before, "CPU: 0\nentries: 2\n");
	CHECK_TEXT(instance.snapshot_stats_after, "CPU: 0\nentries: 3\n");
	CHECK_TEXT(instance.stats_after, "CPU: 0\nentries: 4\n");
	CHECK_EQUAL(instance.tsc2nsec && instance.had_snapshot, true);
	journal_close(journal, false);
}

TEST(saving_writes_the_released_notes_and_copies_texts)
{
	AUTO_BUFFER script = {};
	struct journal *old = released_journal(&script), *new = journal_create_dry(&script);
	struct session_state state, next;
	struct session_instance instance = { .name = strdupa("net") }, next_instance = instance;

	MUST_SUCCEED(session_state_load(old, &next));
	MUST_SUCCEED(session_instance_load(old, &next_instance));
	MUST_SUCCEED(session_state_load(new, &state));
	CHECK_EQUAL(state.phase, PHASE_SETUP);
	CHECK_TEXT(state.output, "");
	MUST_SUCCEED(session_state_save(new, &state, &next));
	MUST_SUCCEED(session_instance_save(new, &instance, &next_instance));
	journal_close(old, false);
	for (size_t i = 0; i < ARRAY_SIZE(released_notes); i++) {
		const char *const *note = released_notes[i];

		CHECK_TEXT(journal_find_note(new, note[0], note[1]) ?: "(none)", note[2]);
	}
	CHECK_TEXT(state.output, "/a b/trace.dat");
	CHECK_TEXT(instance.clock, "x86-tsc");
	journal_close(new, false);
}
