// SPDX-License-Identifier: LGPL-2.1-or-later
/* Files of raw ring-buffer pages, one for each CPU. */
#pragma once

#include "base/array.h"
#include "ring/page.h"

struct page_file {
	const char *path;
	uint32_t cpu;
	uint64_t offset; /* how far it has been read */
	uint64_t sound_pages, damaged_pages;
};

struct page_files {
	ARRAY(struct page_file) all; /* by CPU */
	struct page_layout layout;
};

/* Names that all end in "cpuN" say which CPU each is of; otherwise their order does. */
MUST_CHECK int page_files_add(struct page_files *files, char *const *paths, size_t count);

/* Fills @into with the next sound pages of @cpu, and logs the others. Returns 0 at the end. */
MUST_CHECK ssize_t page_files_read(struct page_files *files, uint32_t cpu, uint8_t *into,
				   size_t size);
