// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/session_state.h"

#include <stdio.h>

#include "base/endian.h"

/* An instance exists once it has this note, which is therefore its last. */
#define INSTANCE_KEY "instance"

enum note_type {
	NOTE_TEXT,
	NOTE_NUMBER, /* an integer, an enum or a bool of any size, in decimal */
	NOTE_LETTER,
	NOTE_CODEC, /* by name */
};

struct note {
	const char *key;
	enum note_type type;
	size_t offset, size;
};

#define MEMBER(type, member) offsetof(type, member), sizeof(((type *)0)->member)
#define STATE(member) MEMBER(struct session_state, member)
#define INSTANCE(member) MEMBER(struct session_instance, member)

/* A journal that an earlier release left must still be recovered, so no key ever changes. */
static const struct note state_notes[] = {
	{ "cpus", NOTE_NUMBER, STATE(cpu_count) },
	{ "output", NOTE_TEXT, STATE(output) },
	{ "spool", NOTE_TEXT, STATE(spool_path) },
	{ "spool identity", NOTE_TEXT, STATE(spool_identity) },
	{ "version", NOTE_NUMBER, STATE(file_version) },
	{ "codec", NOTE_CODEC, STATE(codec) },
	{ "max_kb", NOTE_NUMBER, STATE(max_kb) },
	{ "all_formats", NOTE_NUMBER, STATE(all_formats) },
	{ "date", NOTE_NUMBER, STATE(date) },
	{ "ts_offset", NOTE_TEXT, STATE(ts_offset) },
	{ "extra_clock", NOTE_TEXT, STATE(extra_clock) },
	{ "hooks", NOTE_TEXT, STATE(hooks) },
	{ "extracted", NOTE_NUMBER, STATE(extracted) },
	{ "last_boot_info", NOTE_TEXT, STATE(last_boot_info) },
	{ "uncounted", NOTE_NUMBER, STATE(count_events) },
	{ "trace id", NOTE_NUMBER, STATE(trace_id) },
	{ "companions", NOTE_NUMBER, STATE(companion_count) },
	{ "phase", NOTE_NUMBER, STATE(phase) },
	{},
};

static const struct note instance_notes[] = {
	{ "page_size", NOTE_NUMBER, INSTANCE(page_size) },
	{ "buffer_kb", NOTE_NUMBER, INSTANCE(buffer_kb) },
	{ "header_page", NOTE_TEXT, INSTANCE(header_page) },
	{ "clock", NOTE_TEXT, INSTANCE(clock) },
	{ "tsc2nsec", NOTE_NUMBER, INSTANCE(tsc2nsec) },
	{ "has_arguments", NOTE_NUMBER, INSTANCE(has_arguments) },
	{ "setup", NOTE_TEXT, INSTANCE(setup) },
	{ "events", NOTE_TEXT, INSTANCE(events) },
	{ "stats_before", NOTE_TEXT, INSTANCE(stats_before) },
	{ "stats", NOTE_TEXT, INSTANCE(stats_after) },
	{ "spare_before", NOTE_TEXT, INSTANCE(snapshot_stats_before) },
	{ "spare_after", NOTE_TEXT, INSTANCE(snapshot_stats_after) },
	{ "old_snapshot", NOTE_NUMBER, INSTANCE(had_snapshot) },
	{ "snapshot_drained", NOTE_NUMBER, INSTANCE(snapshot_drained) },
	{ INSTANCE_KEY, NOTE_LETTER, INSTANCE(kind) },
	{},
};

struct number_text {
	char text[24];
};

static const char *format_member(const struct note *note, const void *record,
				 struct number_text *room)
{
	const void *member = (const char *)record + note->offset;

	if (note->type == NOTE_TEXT)
		return *(const char *const *)member ?: "";
	uint64_t value = load_uint(member, note->size, HOST_BIG_ENDIAN);

	if (note->type == NOTE_CODEC)
		return codec_name(value);
	if (note->type == NOTE_LETTER)
		snprintf(room->text, sizeof(room->text), "%c", (char)value);
	else
		snprintf(room->text, sizeof(room->text), "%" PRId64, (int64_t)value);
	return room->text;
}

static int load_member(const struct journal *journal, const struct note *note, const char *subject,
		       void *record)
{
	const char *text = journal_find_note(journal, note->key, subject) ?: "";
	void *member = (char *)record + note->offset;

	if (note->type == NOTE_CODEC && text[0])
		return codec_parse(text, member);
	if (note->type == NOTE_TEXT)
		*(const char **)member = text;
	else
		store_uint(member, note->type == NOTE_LETTER ? text[0] : strtoll(text, NULL, 10),
			   note->size, HOST_BIG_ENDIAN);
	return 0;
}

static int load(const struct journal *journal, const struct note *notes, const char *subject,
		void *record)
{
	int result = 0;

	for (const struct note *note = notes; note->key; note++)
		result = load_member(journal, note, subject, record) ?: result;
	return result;
}

static int save(struct journal *journal, const struct note *notes, const char *subject,
		void *record, const void *next)
{
	for (const struct note *note = notes; note->key; note++) {
		struct number_text old_room, new_room;
		const char *text = format_member(note, next, &new_room);

		if (streq(text, format_member(note, record, &old_room)))
			continue;
		TRY(journal_note(journal, note->key, subject, text));
		TRY(load_member(journal, note, subject, record));
	}
	return 0;
}

int session_state_load(const struct journal *journal, struct session_state *state)
{
	return load(journal, state_notes, "", state);
}

int session_state_save(struct journal *journal, struct session_state *state,
		       const struct session_state *next)
{
	return save(journal, state_notes, "", state, next);
}

int session_instance_load(const struct journal *journal, struct session_instance *instance)
{
	return load(journal, instance_notes, instance->name, instance);
}

int session_instance_save(struct journal *journal, struct session_instance *instance,
			  const struct session_instance *next)
{
	return save(journal, instance_notes, instance->name, instance, next);
}

int session_instance_names(const struct journal *journal, struct names *into)
{
	return journal_subjects(journal, INSTANCE_KEY, into);
}
