// SPDX-License-Identifier: LGPL-2.1-or-later
#include "present/table.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/human.h"

#define COLUMN_GAP 2
#define SHARES_WIDTH 20

void table_free(struct table *table)
{
	buffer_free(&table->cells);
}

void table_headings(struct table *table, const char *headings)
{
	for (; *headings; headings++)
		buffer_add_char(&table->cells, (char)(*headings == '|' ? '\0' : *headings));
	buffer_add_char(&table->cells, '\0');
}

void table_text(struct table *table, const char *text)
{
	add_printable(&table->cells, text);
	buffer_add_char(&table->cells, '\0');
}

void table_format(struct table *table, const char *format, ...)
{
	char *text;
	va_list arguments;

	va_start(arguments, format);
	int size = vasprintf(&text, format, arguments);

	va_end(arguments);
	if (size < 0) {
		table->cells.failed = true;
		return;
	}
	table_text(table, text);
	free(text);
}

void table_count(struct table *table, uint64_t count)
{
	table_format(table, "%" PRIu64, count);
}

void table_duration(struct table *table, uint64_t ns)
{
	table_text(table, ns ? human_duration((int64_t)MIN(ns, INT64_MAX)).text : "0");
}

void table_percent(struct table *table, uint64_t part, uint64_t whole)
{
	table_format(table, "%.1f%%", whole ? 100.0 * (double)part / (double)whole : 0);
}

void table_shares(struct table *table, const uint64_t parts[SHADE_COUNT])
{
	static const char *const shades[] = { SHADE_0, SHADE_1, SHADE_2, SHADE_3 };
	double whole = 0, so_far = 0;

	for (int i = 0; i < SHADE_COUNT; i++)
		whole += (double)parts[i];
	for (int i = 0, drawn = 0; i < SHADE_COUNT && whole > 0; i++) {
		so_far += (double)parts[i];
		for (; drawn + 0.5 < SHARES_WIDTH * so_far / whole; drawn++)
			buffer_add_text(&table->cells, shades[i]);
	}
	buffer_add_char(&table->cells, '\0');
}

struct cell {
	const char *text;
	size_t index, column;
};

/* Steps @cell, which starts as all zeroes, to the next one. */
static bool next_cell(const struct table *table, struct cell *cell)
{
	const char *first = (const char *)table->cells.data;

	if (!first || table->cells.failed)
		return false;
	cell->index += cell->text != NULL;
	cell->column = cell->index % strlen(table->alignment);
	cell->text = cell->text ? cell->text + strlen(cell->text) + 1 : first;
	return cell->text < first + table->cells.size;
}

static char alignment_of(const struct table *table, const struct cell *cell)
{
	return (char)(table->hides_first && !cell->column ? '-' : table->alignment[cell->column]);
}

static size_t count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

static void end_line(struct buffer *out)
{
	while (out->size && out->data[out->size - 1] == ' ')
		out->size--;
	buffer_add_char(out, '\n');
}

void table_print(const struct table *table, struct buffer *out)
{
	size_t widths[TABLE_COLUMN_LIMIT] = {};

	out->failed |= table->cells.failed;
	for (struct cell cell = {}; next_cell(table, &cell);)
		widths[cell.column] = MAX(widths[cell.column], count_characters(cell.text));
	for (struct cell cell = {}; next_cell(table, &cell);) {
		char alignment = alignment_of(table, &cell);
		size_t padding = widths[cell.column] - count_characters(cell.text);

		if (alignment != '-') {
			buffer_fill(out, ' ', alignment == 'r' ? padding : 0);
			buffer_add_text(out, cell.text);
			buffer_fill(out, ' ', COLUMN_GAP + (alignment == 'l' ? padding : 0));
		}
		if (!table->alignment[cell.column + 1])
			end_line(out);
	}
}

void table_print_html(const struct table *table, struct buffer *out)
{
	out->failed |= table->cells.failed;
	buffer_add_text(out, "<div class=\"scrolls\"><table>\n");
	for (struct cell cell = {}; next_cell(table, &cell);) {
		const char *tag = cell.index == cell.column ? "th" : "td";

		if (!cell.column)
			buffer_add_text(out, "<tr>");
		if (alignment_of(table, &cell) != '-') {
			buffer_printf(out, "<%s class=\"%c\">", tag, alignment_of(table, &cell));
			add_html_text(out, cell.text);
			buffer_printf(out, "</%s>", tag);
		}
		if (!table->alignment[cell.column + 1])
			buffer_add_text(out, "</tr>\n");
	}
	buffer_add_text(out, "</table></div>\n");
}
