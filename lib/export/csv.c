// SPDX-License-Identifier: LGPL-2.1-or-later
/* RFC 4180, with text in UTF-8. */
#include "base/digits.h"
#include "base/utf8.h"
#include "export/export.h"
#include "export/json_fields.h"

struct csv {
	struct map labels;
	struct buffer cell;
	bool several_files, several_machines;
};

static int csv_begin(void *state, const struct rows *rows, struct buffer *out)
{
	struct csv *csv = state;

	csv->several_files = rows->scan->timeline->sources.count > 1;
	csv->several_machines = rows->scan->timeline->machines.count > 1;
	buffer_printf(out, "ts_ns,raw_ts,instance,cpu,pid,comm,system,event,fields,symbols%s%s\r\n",
		      csv->several_files ? ",file" : "", csv->several_machines ? ",machine" : "");
	return 0;
}

static char *put_quoted(char *to, const char *text)
{
	*to++ = '"';
	for (char next; (next = *text++); *to++ = next) {
		if (unlikely(next == '"'))
			*to++ = '"';
	}
	*to++ = '"';
	return to;
}

/* Appends a comma and ->cell, which it empties. */
static void finish_cell(struct csv *csv, struct buffer *out)
{
	const char *text = buffer_text(&csv->cell);
	char *to = (char *)buffer_reserve(out, 2 * csv->cell.size + 3);

	csv->cell.size = 0;
	if (!to)
		return;
	*to++ = ',';
	to = strpbrk(text, "\",;\t\r\n") ? put_quoted(to, text) : stpcpy(to, text);
	out->size = (uint8_t *)to - out->data;
}

/* An apostrophe keeps a spreadsheet from running text as a formula. Some strip blanks first. */
static void add_text(struct csv *csv, struct buffer *out, const char *text)
{
	if (strspn(text + strspn(text, " "), "=+-@\t\r\n"))
		buffer_add_char(&csv->cell, '\'');
	utf8_add_text(&csv->cell, span_of_string(text));
	finish_cell(csv, out);
}

static void add_place(struct csv *csv, struct buffer *out, const struct row *row)
{
	const struct record *record = row->event->record;

	if (record->stream->track->in_ns)
		buffer_add_decimal(out, record->ts);
	buffer_add_char(out, ',');
	buffer_add_decimal(out, record->raw_ts);
	add_text(csv, out, record->stream->track->instance->name);
	buffer_add_char(out, ',');
	buffer_add_decimal(out, record->stream->cpu);
	buffer_add_char(out, ',');
	if (!row->is_loss)
		buffer_add_signed(out, row->event->pid);
	add_text(csv, out, row->is_loss ? "" : row_comm(row));
}

static void add_object(struct csv *csv, const struct row *row, const struct json_labels *labels,
		       typeof(json_add_fields) *add_members)
{
	struct json json = { .out = &csv->cell };

	json_begin_object(&json, NULL);
	add_members(&csv->cell, row, labels);
	json_end_object(&json);
}

static int csv_add(void *state, const struct row *row, struct buffer *out)
{
	struct csv *csv = state;
	const struct json_labels *labels = json_labels_of(&csv->labels, row->shape);

	if (!labels)
		return error_code();
	add_place(csv, out, row);
	add_text(csv, out, row->shape->system);
	add_text(csv, out, row->shape->name);
	add_object(csv, row, labels, json_add_fields);
	finish_cell(csv, out);
	if (row->shape->has_code)
		add_object(csv, row, labels, json_add_symbols);
	finish_cell(csv, out);
	if (csv->several_files)
		add_text(csv, out, row_source(row)->file->path);
	if (csv->several_machines)
		add_text(csv, out, row_source(row)->machine->name);
	buffer_add_text(out, "\r\n");
	return buffer_check(&csv->cell);
}

static void csv_release(void *state)
{
	struct csv *csv = state;

	json_labels_free(&csv->labels);
	buffer_free(&csv->cell);
}

const struct export_format csv_format = {
	.name = "csv",
	.suffix = ".csv",
	.begin = csv_begin,
	.add = csv_add,
	.release = csv_release,
	.state_size = sizeof(struct csv),
};
