// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/kernel_pages.h"

#include "tracefs/cpu_buffer.h"

struct kernel_pages {
	struct page_source source;
	int fd;
	uint32_t page_size;
	struct saved_error *failure;
	uint8_t page[];
};

static const uint8_t *next_page(struct page_source *source)
{
	struct kernel_pages *pages = (struct kernel_pages *)source;
	int found = pages->failure->code
			    ? 0
			    : cpu_buffer_read_page(pages->fd, pages->page, pages->page_size);

	error_keep_first(pages->failure, found);
	return found > 0 ? pages->page : NULL;
}

static void reject_page(struct page_source *source)
{
	error_keep_first(((struct kernel_pages *)source)->failure, error_code());
}

static void close_pages(struct page_source *source)
{
	free(source);
}

struct page_source *kernel_pages_open(int fd, uint32_t page_size, struct saved_error *failure)
{
	static const struct page_source_ops ops = {
		.next = next_page,
		.reject = reject_page,
		.close = close_pages,
	};
	struct kernel_pages *pages = allocate(1, sizeof(*pages) + page_size);

	if (!pages)
		return NULL;
	pages->source.ops = &ops;
	pages->fd = fd;
	pages->page_size = page_size;
	pages->failure = failure;
	return &pages->source;
}
