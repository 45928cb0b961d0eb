// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ring/page_writer.h"

void page_start(struct page_writer *writer, uint8_t *page, const struct page_layout *layout,
		int64_t lost)
{
	*writer = (struct page_writer){ .page = page, .layout = *layout, .lost = lost };
	memset(page, 0, layout->data_offset);
}

static uint32_t room_left(const struct page_writer *writer)
{
	return writer->layout.size - writer->layout.data_offset - writer->used;
}

static uint8_t *end_of_records(const struct page_writer *writer)
{
	return writer->page + writer->layout.data_offset + writer->used;
}

static void add_word(struct page_writer *writer, uint32_t word)
{
	store_u32(end_of_records(writer), word, writer->layout.big_endian);
	writer->used += 4;
}

static void add_header(struct page_writer *writer, uint32_t type, uint64_t delta)
{
	uint32_t low = delta & ((1U << PAGE_DELTA_BITS) - 1);

	add_word(writer,
		 writer->layout.big_endian ? type << PAGE_DELTA_BITS | low : low << 5 | type);
}

bool page_add(struct page_writer *writer, const struct page_event *event)
{
	bool first = !writer->used;
	uint64_t delta = first ? 0 : event->time - writer->time;
	uint64_t size = roundup((uint64_t)event->size, 4);
	bool is_long = size / 4 > RECORD_LARGEST_SHORT_EVENT, extended = delta >> PAGE_DELTA_BITS;
	/* Keep room for the count of lost events, unless that would leave the page empty. */
	uint32_t kept = writer->lost > 0 && !first ? writer->layout.long_size : 0;

	if (!first &&
	    (event->time < writer->time || (event->time ^ writer->time) >> PAGE_STAMP_BITS))
		return false;
	if ((extended ? 8 : 0) + (is_long ? 8 : 4) + size + kept > room_left(writer))
		return false;
	if (first)
		store_u64(writer->page, event->time, writer->layout.big_endian);
	if (extended) {
		add_header(writer, RECORD_TIME_EXTEND, delta);
		add_word(writer, delta >> PAGE_DELTA_BITS);
	}
	add_header(writer, is_long ? RECORD_LONG_EVENT : size / 4, extended ? 0 : delta);
	if (is_long)
		add_word(writer, size + 4);
	memset(mempcpy(end_of_records(writer), event->data, event->size), 0, size - event->size);
	writer->used += size;
	writer->time = event->time;
	return true;
}

void page_finish(struct page_writer *writer)
{
	const struct page_layout *layout = &writer->layout;
	uint32_t commit = writer->used | (writer->lost ? PAGE_LOST_EVENTS : 0);

	memset(end_of_records(writer), 0, room_left(writer));
	if (writer->lost > 0 && room_left(writer) >= layout->long_size) {
		store_uint(end_of_records(writer), writer->lost, layout->long_size,
			   layout->big_endian);
		commit |= PAGE_LOST_COUNT_STORED;
	}
	store_uint(writer->page + 8, commit, layout->long_size, layout->big_endian);
}
