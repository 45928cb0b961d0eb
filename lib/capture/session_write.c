// SPDX-License-Identifier: LGPL-2.1-or-later
/* From a sealed session to a trace file. */
#include <paths.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/output_file.h"
#include "capture/losses.h"
#include "capture/metadata.h"
#include "capture/saved_error.h"
#include "capture/session_header.h"
#include "capture/survey.h"
#include "file/writer.h"

#define PARTIAL_SUFFIX ".partial"

/* The kernel's symbols are most of the cost of a trace up to this size, so it pays to ask if it
 * needs them. */
#define SURVEY_LIMIT (16 << 20)
#define CHEAP_TO_COUNT (1 << 20)

struct writing {
	const struct session *session;
	const struct progress *progress;
	struct trace_header header;
	struct metadata metadata;
	struct kernel_path tracefs;
	struct names events;
	struct tally *tallies; /* one for each of the header's instances */
	uint64_t done, total;
	/* The CPU whose data the writer is taking: */
	struct spool_reader reader;
	size_t instance;
	int64_t cpu;
};

static void writing_free(struct writing *writing)
{
	for (size_t i = 0; writing->tallies && i < writing->header.instances.count; i++)
		array_free(&writing->tallies[i].losses.cpus);
	free(writing->tallies);
	spool_reader_close(&writing->reader);
	buffer_free(&writing->metadata.body);
	names_free(&writing->events);
	header_free(&writing->header);
}

static struct cpu_stats stats_of(const struct names *parts, uint32_t cpu)
{
	return stats_parse(cpu < parts->all.count ? parts->all.items[cpu] : "");
}

/*
 * The kernel says how many events it gave to its readers. The pages are read a second time, to
 * count what is really there, if that costs little, if some may have gone astray, or if it has no
 * counters (a snapshot).
 */
static int tally_cpu(const struct session *session, const struct session_instance *instance,
		     struct cpu_outcome *outcome, struct tally *tally)
{
	AUTO_SPOOL_READER reader = {};

	TRY(survey_open(session, instance, outcome->cpu, &reader));
	outcome->bytes = spool_reader_size(&reader);
	outcome->events = outcome->stats.read;
	outcome->size_limited = session_number(session, "max_kb", "");
	if (instance->kind != KIND_TEXT &&
	    (instance->kind == KIND_SNAPSHOT || outcome->size_limited ||
	     (outcome->bytes <= CHEAP_TO_COUNT && session_phase(session) == PHASE_SEALED) ||
	     session_number(session, "uncounted", "")))
		TRY(survey_count_events(session, instance, outcome->cpu, &outcome->events));
	return tally_add(tally, outcome);
}

static int tally_instance(struct writing *writing, size_t index)
{
	const struct session *session = writing->session;
	const struct session_instance *instance =
		session_instance_at(session, &writing->header, index);
	struct trace_instance *described = &writing->header.instances.items[index];
	bool extracted = session_number(session, "extracted", "");
	AUTO_NAMES before = {};
	AUTO_NAMES after = {};

	if (!instance)
		return 0;
	if (instance->kind == KIND_PAGES) {
		TRY(names_split(&before, session_note(session, "stats_before", instance->name),
				STATS_SEPARATOR));
		TRY(names_split(&after, session_note(session, "stats", instance->name),
				STATS_SEPARATOR));
	}
	array_for_each(data, &described->cpus) {
		struct cpu_stats start = stats_of(&before, data->cpu),
				 end = stats_of(&after, data->cpu);

		/* What a buffer lost before `extract` came is lost too; what it leaves is not. */
		if (extracted)
			start.overwritten = start.dropped = end.entries = 0;
		TRY(tally_cpu(session, instance,
			      &(struct cpu_outcome){ data->cpu, stats_since(start, end) },
			      &writing->tallies[index]));
	}
	writing->total += writing->tallies[index].bytes;
	if (!writing->tallies[index].losses.cpus.count)
		return 0;
	return extension_add_losses(&writing->header, described, &writing->tallies[index].losses);
}

static int tally_instances(struct writing *writing)
{
	TRY(session_outline(writing->session, &writing->header));
	writing->tallies = allocate(writing->header.instances.count, sizeof(struct tally));
	if (!writing->tallies)
		return -ENOMEM;
	for (size_t i = 0; i < writing->header.instances.count; i++)
		TRY(tally_instance(writing, i));
	return 0;
}

/* Before tracing starts, nothing is known of the events to come. */
static bool needs_symbols(const struct writing *writing)
{
	return session_phase(writing->session) != PHASE_SEALED || writing->total > SURVEY_LIMIT ||
	       survey_needs_symbols(writing->session);
}

static int prepare(struct writing *writing)
{
	const struct session *session = writing->session;

	TRY(tally_instances(writing));
	TRY(session_add_options(session, &writing->header));
	array_for_each(instance, &session->instances)
		TRY(names_split(&writing->events, session_note(session, "events", instance->name),
				"\n"));
	names_sort(&writing->events);
	writing->tracefs = kernel_path("", ".");
	writing->metadata = (struct metadata){
		writing->tracefs.text,
		needs_symbols(writing) ? "/proc/kallsyms" : NULL,
		session_note(session, "header_page", session_model_instance(session)->name),
		session_number(session, "all_formats", "") ? NULL : &writing->events,
		&session->spool,
	};
	return 0;
}

static int give_section(void *context, enum section_id id, struct span *body)
{
	return metadata_section(&((struct writing *)context)->metadata, id, body);
}

static ssize_t give_data(void *context, size_t instance, uint32_t cpu, void *into, size_t size)
{
	struct writing *writing = context;
	const struct session *session = writing->session;

	if (instance != writing->instance || cpu != writing->cpu) {
		spool_reader_close(&writing->reader);
		writing->instance = instance;
		writing->cpu = cpu;
		TRY(survey_open(session, session_instance_at(session, &writing->header, instance),
				cpu, &writing->reader));
	}
	ssize_t got = spool_reader_read(&writing->reader, into, size);

	writing->done += MAX(got, 0);
	if (writing->progress)
		writing->progress->report(writing->done, writing->total,
					  writing->progress->context);
	return got;
}

static void report(const struct writing *writing, struct recording_result *result)
{
	for (size_t i = 0; i < writing->header.instances.count; i++) {
		const char *name = writing->header.instances.items[i].name;
		const struct tally *tally = &writing->tallies[i];

		tally_report(tally, name, session_number(writing->session, "buffer_kb", name));
		result->bytes += tally->bytes;
		result->events += tally->events;
		result->lost += tally->in_kernel + tally->unsaved + tally->cut;
	}
}

static int write_file(const struct session *session, const char *path,
		      const struct progress *progress, struct recording_result *result)
{
	CLEANUP(writing_free) struct writing writing = { session, progress, .cpu = -1 };
	AUTO_OUTPUT_FILE file = {};

	TRY(prepare(&writing));
	TRY(output_file_open(&file, path));
	TRY(trace_write(file.fd, path, &writing.header,
			&(struct trace_source){ give_section, give_data, &writing }));
	TRY(output_file_commit(&file));
	snprintf(result->path, sizeof(result->path), "%s", path);
	result->file_size = MAX(lseek(file.fd, 0, SEEK_END), 0);
	report(&writing, result);
	return 0;
}

int session_write_head(const struct session *session, const char *path)
{
	return write_file(session, path, NULL, &(struct recording_result){});
}

int session_report_losses(struct session *session, struct recording_result *result)
{
	CLEANUP(writing_free) struct writing writing = { session };

	array_for_each(instance, &session->instances)
		TRY(session_note_stats(session, instance->name));
	TRY(tally_instances(&writing));
	report(&writing, result);
	return 0;
}

/* A trace that a failure cut short does not take the place of an older one. */
static int write_output(struct session *session, bool cut_short, const struct progress *progress,
			struct recording_result *result)
{
	const char *output = session_note(session, "output", "");
	bool beside = cut_short && access(output, F_OK) == 0 && !streq(output, _PATH_DEVNULL);
	AUTO_FREE char *path = string_format("%s%s", output, beside ? PARTIAL_SUFFIX : "");

	if (!path)
		return -ENOMEM;
	TRY(write_file(session, path, progress, result));
	session_set_phase(session, PHASE_WRITTEN);
	return 0;
}

static int keep_for_recovery(struct session *session)
{
	error_set(
		-error_code(),
		"%s; the data is kept in %s: mend that and run 'ticktrace recover', or 'ticktrace recover -o FILE'",
		error_message(), session->spool.path);
	session_close(session, false);
	return error_code();
}

int session_conclude(struct session *session, enum undo_scope scope, int failure,
		     const struct progress *progress, struct recording_result *result)
{
	struct saved_error cause = {}, undoing = {};

	error_keep_first(&cause, failure);
	if (!session->journal)
		return failure;
	clock_log_close(&session->clocks);
	error_keep_first(&undoing, journal_undo(session->journal, scope));
	if (undoing.code && cause.code)
		log_error("%s", undoing.message);
	if (session_phase(session) == PHASE_SEALED &&
	    write_output(session, cause.code, progress, result) < 0) {
		if (cause.code || undoing.code)
			log_error("%s", cause.code ? cause.message : undoing.message);
		return keep_for_recovery(session);
	}
	/* What could not be undone stays in the journal, but there is no trace left to finish. */
	if (undoing.code) {
		session_set_phase(session, PHASE_WRITTEN);
		journal_note(session->journal, "spool", "", "");
		spool_close(&session->spool, true);
	}
	session_close(session, !undoing.code);
	if (cause.code && result->path[0])
		return fail(-cause.code, "%s; what was captured until then is in %s", cause.message,
			    result->path);
	return error_restore(cause.code ? &cause : &undoing);
}
