// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * This folder writes answers for people and for programs: tables, JSON (json.h) and web pages
 * (html.h). It knows nothing of traces. Text that is given to it stays text, and is never taken for
 * markup.
 *
 * A table is filled once, and can then be printed for a terminal or for a page. Like a buffer, it
 * remembers that memory ran out.
 */
#pragma once

#include "base/printable.h"

#define TABLE_COLUMN_LIMIT 16

/* Set ->alignment, then add the cells row by row, the headings first. */
struct table {
	const char *alignment; /* 'l' or 'r' for each column, or '-' to leave it out */
	bool hides_first;      /* leaves the first column out too */
	struct buffer cells;   /* each with a NUL after it */
};

void table_free(struct table *table);

#define AUTO_TABLE CLEANUP(table_free) struct table

/* Several cells at once, with a '|' between each two. */
void table_headings(struct table *table, const char *headings);

void table_text(struct table *table, const char *text);
PRINTF_LIKE(2, 3) void table_format(struct table *table, const char *format, ...);
void table_count(struct table *table, uint64_t count);
void table_duration(struct table *table, uint64_t ns);
void table_percent(struct table *table, uint64_t part, uint64_t whole);

#define SHADE_0 "█"
#define SHADE_1 "▓"
#define SHADE_2 "▒"
#define SHADE_3 "░"
#define SHADE_COUNT 4

/* A bar of fixed length, in which each part has its share in its own shade. */
void table_shares(struct table *table, const uint64_t parts[SHADE_COUNT]);

void table_print(const struct table *table, struct buffer *out);
void table_print_html(const struct table *table, struct buffer *out);
