// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/digits.h"
#include "base/json.h"
#include "export/export.h"
#include "export/json_values.h"

struct jsonl {
	struct map labels;
	ARRAY(struct buffer) places; /* for each stream: its file, instance and CPU */
};

static int jsonl_begin(void *state, const struct rows *rows, struct buffer *out)
{
	struct jsonl *jsonl = state;
	const struct timeline *timeline = rows->scan->timeline;

	array_for_each(stream, &timeline->streams) {
		struct buffer *place = array_push(&jsonl->places);

		if (!place)
			return -ENOMEM;
		if (timeline->sources.count > 1) {
			buffer_add_text(place, ",\"file\":");
			json_add_string(place, span_of_string(stream->track->source->file->path));
		}
		buffer_add_text(place, ",\"instance\":");
		json_add_string(place, span_of_string(stream->track->instance->name));
		buffer_printf(place, ",\"cpu\":%u,\"pid\":", stream->cpu);
		TRY(buffer_check(place));
	}
	return 0;
}

static void add_task(struct buffer *out, const struct row *row)
{
	if (row->is_loss) {
		buffer_add_text(out, "null,\"comm\":null,");
		return;
	}
	buffer_add_signed(out, row->event->pid);
	buffer_add_text(out, ",\"comm\":");
	json_add_string(out, span_of_string(row_comm(row)));
	buffer_add_char(out, ',');
}

static int jsonl_add(void *state, const struct row *row, struct buffer *out)
{
	struct jsonl *jsonl = state;
	const struct record *record = row->event->record;
	const struct buffer *place = &jsonl->places.items[record->stream->index];
	const struct json_labels *labels = json_labels_of(&jsonl->labels, row->shape);

	if (!labels)
		return error_code();
	buffer_add_text(out, "{\"ts_ns\":");
	if (record->stream->track->in_ns)
		buffer_add_decimal(out, record->ts);
	else
		buffer_add_text(out, "null");
	buffer_add_text(out, ",\"raw_ts\":");
	buffer_add_decimal(out, record->raw_ts);
	buffer_add(out, place->data, place->size);
	add_task(out, row);
	buffer_add(out, labels->names.data, labels->names.size);
	buffer_add_text(out, ",\"fields\":");
	json_add_fields(out, row, labels);
	if (row->shape->has_code) {
		buffer_add_text(out, ",\"symbols\":");
		json_add_symbols(out, row, labels);
	}
	buffer_add_text(out, "}\n");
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
