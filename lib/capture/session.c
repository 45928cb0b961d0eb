// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The notes of a session: phase, output, version, codec, cpus, max_kb, all_formats, date,
 * ts_offset, extra_clock, hooks, extracted, uncounted. Those of an instance: instance (its kind),
 * page_size, header_page, clock, tsc2nsec, setup, events, buffer_kb, stats_before, stats,
 * old_snapshot, spare_before, spare_after.
 */
#include "capture/session.h"

#include <fcntl.h>
#include <libgen.h>
#include <paths.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/human.h"
#include "capture/cpu_reader.h"
#include "tracefs/cpu_buffer.h"
#include "tracefs/cpu_stats.h"
#include "tracefs/setting.h"

/* What a file needs on its disk besides its data, most of it for the kernel's symbols. */
#define METADATA_ROOM (12 << 20)
#define COMPRESSED_METADATA_ROOM (3 << 20)
/* Traces shrink to a fifth or less. */
#define LEAST_COMPRESSION 3

const char *session_note(const struct session *session, const char *key, const char *subject)
{
	return journal_find_note(session->journal, key, subject) ?: "";
}

int64_t session_number(const struct session *session, const char *key, const char *subject)
{
	return strtoll(session_note(session, key, subject), NULL, 10);
}

static int note_number(struct session *session, const char *key, const char *subject, int64_t value)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRId64, value);
	return journal_note(session->journal, key, subject, text);
}

enum session_phase session_phase(const struct session *session)
{
	return session_note(session, "phase", "")[0] ?: PHASE_SETUP;
}

int session_set_phase(struct session *session, enum session_phase phase)
{
	return journal_note(session->journal, "phase", "", (char[]){ (char)phase, 0 });
}

int session_set_output(struct session *session, const char *path)
{
	AUTO_FREE char *absolute = destination_resolve(path);

	if (!absolute)
		return error_code();
	if (!streq(absolute, _PATH_DEVNULL))
		TRY(journal_claim_file(session->journal, absolute));
	return journal_note(session->journal, "output", "", absolute);
}

static int note_plan(struct session *session, const struct plan *plan,
		     const struct destination *destination)
{
	AUTO_BUFFER hooks = {};
	enum codec codec;

	TRY(destination_codec(destination, &codec));
	array_for_each(hook, &plan->hooks.all)
		buffer_printf(&hooks, "%s\n", *hook);
	TRY(journal_note(session->journal, "codec", "", codec_name(codec)));
	TRY(journal_note(session->journal, "hooks", "", buffer_text(&hooks)));
	TRY(journal_note(session->journal, "ts_offset", "", destination->ts_offset ?: ""));
	TRY(journal_note(session->journal, "extra_clock", "", plan->extra_clock ?: ""));
	TRY(note_number(session, "version", "", destination->file_version ?: 7));
	TRY(note_number(session, "cpus", "", session->cpu_count));
	TRY(note_number(session, "max_kb", "", destination->max_kb));
	TRY(note_number(session, "all_formats", "", destination->all_formats || plan->keep_setup));
	return note_number(session, "date", "", destination->date);
}

static int create_spool(struct session *session, const struct destination *destination)
{
	const char *output = session_note(session, "output", "");
	const char *wanted = destination->temp_directory    ? destination->temp_directory
			     : streq(output, _PATH_DEVNULL) ? _PATH_VARTMP
							    : dirname(strdupa(output));
	AUTO_FREE char *directory = realpath(wanted, NULL);

	if (!directory)
		return fail_errno("cannot create temporary files in %s", wanted);
	return spool_create(&session->spool, session->journal, directory);
}

int session_begin(struct session *session, const struct plan *plan,
		  const struct destination *destination)
{
	*session = (struct session){};
	TRY(session->cpu_count = kernel_cpu_count());
	session->journal = journal_create();
	if (!session->journal)
		return error_code();
	TRY(note_plan(session, plan, destination));
	if (destination_is_live(destination))
		return spool_create(&session->spool, session->journal, STATE_DIRECTORY);
	TRY(session_set_output(session, destination_path(destination)));
	TRY(create_spool(session, destination));
	return session_room(session, 0) > 0 ? 0 : session_fail_full(session);
}

static int load_instance(struct session *session, const char *name)
{
	struct session_instance *instance = array_push(&session->instances);

	if (!instance)
		return -ENOMEM;
	*instance = (struct session_instance){ string_copy(name),
					       session_note(session, "instance", name)[0],
					       session_number(session, "page_size", name) };
	return instance->name ? 0 : -ENOMEM;
}

int session_resume(struct session *session, struct journal *journal)
{
	AUTO_NAMES names = {};

	*session = (struct session){ journal };
	session->cpu_count = (int)session_number(session, "cpus", "");
	TRY(journal_subjects(journal, "instance", &names));
	array_for_each(name, &names.all)
		TRY(load_instance(session, *name));
	return spool_reopen(&session->spool, journal);
}

int session_note_events(struct session *session, const char *name)
{
	AUTO_NAMES events = {};
	AUTO_BUFFER text = {};

	TRY(names_split(&events, session_note(session, "events", name), "\n"));
	TRY(kernel_words(name, "set_event", "\n", &events));
	names_sort(&events);
	array_for_each(event, &events.all)
		buffer_printf(&text, "%s\n", *event);
	TRY(buffer_check(&text));
	return journal_note(session->journal, "events", name, buffer_text(&text));
}

static int note_setting(struct session *session, const char *key, const char *name,
			const char *file)
{
	AUTO_FREE char *value = setting_read(name, file);

	return value ? journal_note(session->journal, key, name, value) : error_code();
}

static int note_setup(struct session *session, const char *name, const char *start)
{
	static const char *const shown[][2] = {
		{ "tracer", "current_tracer" },
		{ "buffer_size_kb", "buffer_size_kb" },
		{ "cpumask", "tracing_cpumask" },
		{ "pid", "set_event_pid" },
	};
	AUTO_BUFFER text = {};

	buffer_add_text(&text, start);
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		AUTO_FREE char *value = setting_read(name, shown[i][1]);
		AUTO_NAMES lines = {};

		TRY(names_split(&lines, value ?: "", "\n"));
		array_for_each(line, &lines.all)
			buffer_printf(&text, "%s=%s\n", shown[i][0], *line);
	}
	return journal_note(session->journal, "setup", name, buffer_text(&text));
}

int session_add_instance(struct session *session, const char *name, enum instance_kind kind,
			 const char *setup)
{
	int page_size = instance_page_size(name);
	AUTO_FREE char *tracer = kernel_get(name, "current_tracer");
	uint64_t buffer_size = 0;
	AUTO_BUFFER header_page = {};
	AUTO_BUFFER stats = {};

	TRY(page_size);
	if (tracer_reports_text(tracer))
		kind = KIND_TEXT;
	for (int cpu = 0; cpu < session->cpu_count; cpu++)
		buffer_size = MAX(buffer_size, cpu_buffer_size(name, cpu));
	TRY(kernel_read(name, "events/header_page", &header_page));
	TRY(stats_read(name, session->cpu_count, &stats));
	TRY(journal_note(session->journal, "header_page", name, buffer_text(&header_page)));
	TRY(journal_note(session->journal, "stats_before", name, buffer_text(&stats)));
	TRY(note_number(session, "page_size", name, page_size));
	TRY(note_number(session, "buffer_kb", name, (int64_t)(buffer_size / 1024)));
	TRY(note_setting(session, "clock", name, "trace_clock"));
	TRY(note_setup(session, name, setup));
	TRY(session_note_events(session, name));
	TRY(journal_note(session->journal, "instance", name, (char[]){ (char)kind, 0 }));
	return load_instance(session, name);
}

struct spool_name session_clocks_name(unsigned index)
{
	struct spool_name name;

	snprintf(name.text, sizeof(name.text), "clocks-%u", index);
	return name;
}

int session_open_clocks(struct session *session, struct clock_request request)
{
	int fd = -EEXIST;

	request.clocks |= clock_bit_of(session_note(session, "extra_clock", ""));
	array_for_each(instance, &session->instances)
		request.clocks |= clock_bit_of(session_note(session, "clock", instance->name));
	for (unsigned i = 0; fd == -EEXIST; i++)
		fd = spool_open_file(&session->spool, session_clocks_name(i).text,
				     O_WRONLY | O_CREAT | O_EXCL);
	TRY(fd);
	return clock_log_open(&session->clocks, session->journal, &request, fd);
}

int session_open_cpu_reader(const struct session *session, const struct session_instance *instance,
			    int cpu, bool snapshot, struct cpu_reader *reader)
{
	uint64_t half = session_number(session, "max_kb", "") * 1024 / 2;

	*reader = (struct cpu_reader){ &session->spool, instance - session->instances.items, cpu,
				       instance->page_size };
	if (half)
		reader->size_limit = MAX(half / reader->page_size, 1) * reader->page_size;
	return cpu_reader_open(reader, instance->name,
			       snapshot ? "snapshot_raw" : "trace_pipe_raw");
}

struct disk {
	int64_t free;
	dev_t device;
};

/* A file system that states no size, as ramfs does, is taken to be endless. */
static struct disk disk_of(const char *directory)
{
	struct statvfs space;
	struct stat status;

	if (statvfs(directory, &space) || stat(directory, &status) || !space.f_blocks)
		return (struct disk){ INT64_MAX / (2 * LEAST_COMPRESSION) };
	return (struct disk){ (int64_t)(space.f_bavail * space.f_frsize), status.st_dev };
}

static struct disk output_disk(const struct session *session)
{
	const char *output = session_note(session, "output", "");

	return disk_of(streq(output, _PATH_DEVNULL) ? "" : dirname(strdupa(output)));
}

int64_t session_room(const struct session *session, uint64_t spooled)
{
	bool compressed = !streq(session_note(session, "codec", ""), codec_name(CODEC_NONE));
	int64_t ratio = compressed ? LEAST_COMPRESSION : 1;
	struct disk output = output_disk(session), spool = disk_of(session->spool.path);
	int64_t left = output.free - (compressed ? COMPRESSED_METADATA_ROOM : METADATA_ROOM) -
		       (int64_t)spooled / ratio;

	if (output.device == spool.device)
		return left * ratio / (ratio + 1);
	return MIN(left * ratio, spool.free - getpagesize());
}

int session_fail_full(const struct session *session)
{
	struct disk output = output_disk(session), spool = disk_of(session->spool.path);

	return fail(ENOSPC, "no space left for %s: its disk is full but for %s",
		    spool.free < output.free ? session->spool.path
					     : session_note(session, "output", ""),
		    human_size(MIN(output.free, spool.free)).text);
}

void session_close(struct session *session, bool erase)
{
	clock_log_close(&session->clocks);
	name_log_free(&session->names);
	spool_close(&session->spool, erase);
	journal_close(session->journal, erase);
	array_for_each(instance, &session->instances)
		free(instance->name);
	array_free(&session->instances);
	*session = (struct session){};
}
