// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/scan.h"

#include "timeline/other_cpus.h"

/* Where one file's sched events name tasks. */
struct name_fields {
	struct {
		const struct event_type *type;
		const struct field *pid, *comm;
	} places[5];
};

static void find_name_fields(struct name_fields *fields, struct catalog *catalog)
{
	static const char *const places[ARRAY_SIZE(fields->places)][3] = {
		{ "sched_switch", "prev_pid", "prev_comm" },
		{ "sched_switch", "next_pid", "next_comm" },
		{ "sched_waking", "pid", "comm" },
		{ "sched_wakeup", "pid", "comm" },
		{ "sched_wakeup_new", "pid", "comm" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const struct event_type *type = catalog_find(catalog, "sched", places[i][0]);

		fields->places[i].pid = event_type_field(type, places[i][1]);
		fields->places[i].comm = event_type_field(type, places[i][2]);
		fields->places[i].type = fields->places[i].comm ? type : NULL;
	}
}

static void learn_names(const struct name_fields *fields, const struct event *event)
{
	for (size_t i = 0; event->type && i < ARRAY_SIZE(fields->places); i++) {
		if (fields->places[i].type == event->type)
			task_names_learn(catalog_task_names(event->catalog),
					 (int32_t)field_integer(fields->places[i].pid, event->data),
					 field_text(fields->places[i].comm, event->data));
	}
}

static int open_parts(struct scan *scan, const struct timeline_options *options,
		      const struct filter_options *filters)
{
	scan->timeline = timeline_open(options);
	if (!scan->timeline)
		return error_code();
	size_t count = scan->timeline->sources.count;

	scan->catalogs = allocate(count, sizeof(struct catalog *));
	scan->name_fields = allocate(count, sizeof(*scan->name_fields));
	if (!scan->catalogs || !scan->name_fields)
		return error_code();
	for (size_t i = 0; i < count; i++) {
		scan->catalogs[i] = catalog_open(scan->timeline->sources.items[i].file);
		if (!scan->catalogs[i])
			return error_code();
		find_name_fields(&scan->name_fields[i], scan->catalogs[i]);
	}
	scan->has_window = options->from || options->to;
	scan->all_cpus = !options->cpus;
	if (options->cpus) {
		scan->cpus = *options->cpus;
		scan->other_cpus = other_cpus_create(options);
		if (!scan->other_cpus)
			return error_code();
	}
	if (!filters || !filter_is_needed(filters))
		return 0;
	scan->filter = filter_create(filters, scan->catalogs, count);
	return scan->filter ? 0 : error_code();
}

struct scan *scan_open(const struct timeline_options *options, const struct filter_options *filters)
{
	struct scan *scan = allocate(1, sizeof(*scan));

	if (!scan || open_parts(scan, options, filters) == 0)
		return scan;
	scan_close(scan);
	return NULL;
}

void scan_close(struct scan *scan)
{
	if (!scan)
		return;
	other_cpus_free(scan->other_cpus);
	filter_free(scan->filter);
	for (size_t i = 0; scan->catalogs && i < scan->timeline->sources.count; i++)
		catalog_close(scan->catalogs[i]);
	free(scan->catalogs);
	free(scan->name_fields);
	if (scan->timeline)
		timeline_close(scan->timeline);
	free(scan);
}

const struct event *scan_next(struct scan *scan)
{
	for (const struct record *record; (record = timeline_next(scan->timeline));) {
		size_t source = record->stream->track->source->index;

		scan->current = event_of(scan->catalogs[source], record);
		learn_names(&scan->name_fields[source], &scan->current);
		if (!scan->filter || filter_accepts(scan->filter, &scan->current))
			return &scan->current;
	}
	return NULL;
}

int scan_check_memory(const struct scan *scan)
{
	array_for_each(source, &scan->timeline->sources)
		TRY(trace_file_check_memory(source->file));
	return 0;
}

const struct record *scan_peek(struct scan *scan, const struct record *record)
{
	const struct stream *stream = record->stream;
	uint64_t time = record->ts;
	const struct record *next = timeline_peek(scan->timeline, stream->track);

	if (likely(!scan->other_cpus) || !next)
		return next;
	return other_cpus_between(scan->other_cpus, stream, time, next) ?: next;
}
