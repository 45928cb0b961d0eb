// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes trace.dat v6 or v7, with our tails and checksums, in constant memory. */
#pragma once

#include "file/reader.h"

/* The writer asks for each section once, then for the data of each CPU of each instance in turn. */
struct trace_source {
	/* A body as trace_file_section() gives it, valid until the next call. Empty means none. */
	int (*section)(void *context, enum section_id id, struct span *body);
	/* Up to @size bytes, which is whole pages, of a CPU's data. Returns 0 at its end. */
	ssize_t (*read)(void *context, size_t instance, uint32_t cpu, void *into, size_t size);
	void *context;
};

/* Fails, saying what, if the header's version cannot hold what it describes. */
int trace_check_writable(const struct trace_header *header);

/* @fd is an empty file that can seek. @what names it in messages. */
int trace_write(int fd, const char *what, const struct trace_header *header,
		const struct trace_source *source);
