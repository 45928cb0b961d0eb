// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * An export writes the rows of a timeline (rows/rows.h) in a format that other tools read. A format
 * is a few callbacks, which append to a buffer. export_rows() gives them each row in order, and
 * writes the buffer out. docs/export.md describes each format.
 */
#pragma once

#include "rows/rows.h"

struct export_format {
	const char *name;
	const char *suffix; /* of a file name that implies it */
	bool is_binary;
	/* Each appends to @out. @state starts as ->state_size zeroes. */
	int (*begin)(void *state, const struct rows *rows, struct buffer *out);
	int (*add)(void *state, const struct row *row, struct buffer *out);
	int (*end)(void *state, struct buffer *out); /* or NULL */
	void (*release)(void *state);
	size_t state_size;
};

extern const struct export_format jsonl_format, csv_format, perfetto_format;

/* NULL if there is no such format. */
const struct export_format *export_format_named(const char *name);

/* The one that the end of @path implies, else jsonl. */
const struct export_format *export_format_for(const char *path);

/* @what names @fd in messages. The caller ends with timeline_check(). */
MUST_CHECK int export_rows(struct rows *rows, const struct export_format *format, int fd,
			   const char *what);
