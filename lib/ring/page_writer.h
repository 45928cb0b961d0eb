// SPDX-License-Identifier: LGPL-2.1-or-later
/* Encodes one ring-buffer page. */
#pragma once

#include "ring/page.h"

struct page_writer {
	uint8_t *page;
	struct page_layout layout;
	uint32_t used; /* bytes of records */
	uint64_t time;
	int64_t lost;
};

/* Starts an empty page that says that @lost events (or LOST_COUNT_UNKNOWN) went before it. */
void page_start(struct page_writer *writer, uint8_t *page, const struct page_layout *layout,
		int64_t lost);

/*
 * Appends an event. False if it needs a new page: there is no room, or its time cannot be reached
 * by a delta. An event that came from a page of this layout always fits in an empty one.
 */
bool page_add(struct page_writer *writer, const struct page_event *event);

/* Completes the header and zeroes the rest. */
void page_finish(struct page_writer *writer);
