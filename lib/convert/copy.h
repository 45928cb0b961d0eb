// SPDX-License-Identifier: LGPL-2.1-or-later
/* Passes a file's pages on exactly as they are. */
#pragma once

#include "file/blocks.h"

/* Set ->file; the rest starts as zeroes. */
struct page_copy {
	struct trace_file *file;
	struct codec_state codec;
	struct block_reader reader;
	bool reading;
	size_t taken; /* of the reader's block */
};

/* The ->read of a struct derived_file whose instances are those of the file. */
MUST_CHECK ssize_t page_copy_read(void *context, size_t instance, uint32_t cpu, void *into,
				  size_t size);
void page_copy_free(struct page_copy *copy);
