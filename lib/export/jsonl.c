// SPDX-License-Identifier: LGPL-2.1-or-later
#include "export/export.h"
#include "export/json_fields.h"

struct jsonl {
	struct map labels;
	ARRAY(struct buffer) places; /* for each stream: its machine, file, instance and CPU */
};

static int jsonl_begin(void *state, const struct rows *rows, struct buffer *out)
{
	struct jsonl *jsonl = state;
	const struct timeline *timeline = rows->scan->timeline;

	array_for_each(stream, &timeline->streams) {
		struct buffer *place = array_push(&jsonl->places);

		if (!place)
			return -ENOMEM;
		const struct source *source = stream->track->source;
		struct json json = { .out = place };

		if (timeline->machines.count > 1)
			json_text(&json, "machine", source->machine->name);
		if (timeline->sources.count > 1)
			json_text(&json, "file", source->file->path);
		json_text(&json, "instance", stream->track->instance->name);
		json_unsigned(&json, "cpu", stream->cpu);
		TRY(buffer_check(place));
	}
	return 0;
}

static int jsonl_add(void *state, const struct row *row, struct buffer *out)
{
	struct jsonl *jsonl = state;
	const struct record *record = row->event->record;
	const struct buffer *place = &jsonl->places.items[record->stream->index];
	const struct json_labels *labels = json_labels_of(&jsonl->labels, row->shape);
	struct json json = { .out = out };

	if (!labels)
		return error_code();
	json_begin_object(&json, NULL);
	if (json_unless_null(&json, "ts_ns", record->stream->track->in_ns))
		json_unsigned(&json, "ts_ns", record->ts);
	json_unsigned(&json, "raw_ts", record->raw_ts);
	json_encoded_members(&json, buffer_span(place));
	if (json_unless_null(&json, "pid", !row->is_loss))
		json_signed(&json, "pid", row->event->pid);
	json_text(&json, "comm", row->is_loss ? NULL : row_comm(row));
	json_encoded_members(&json, buffer_span(&labels->names));
	json_begin_object(&json, "fields");
	json_add_fields(out, row, labels);
	json_end_object(&json);
	if (row->shape->has_code) {
		json_begin_object(&json, "symbols");
		json_add_symbols(out, row, labels);
		json_end_object(&json);
	}
	json_end_document(&json);
	return 0;
}

static void jsonl_release(void *state)
{
	struct jsonl *jsonl = state;

	json_labels_free(&jsonl->labels);
	array_for_each(place, &jsonl->places)
		buffer_free(place);
	array_free(&jsonl->places);
}

const struct export_format jsonl_format = {
	.name = "jsonl",
	.suffix = ".jsonl",
	.begin = jsonl_begin,
	.add = jsonl_add,
	.release = jsonl_release,
	.state_size = sizeof(struct jsonl),
};
