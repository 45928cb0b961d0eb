// SPDX-License-Identifier: LGPL-2.1-or-later
/* The page decoder. Whatever it yields must also survive the encoder. */
#include "fuzz.h"
#include "ring/page_writer.h"

#define PAGE 512

static void check_round_trip(const struct page_layout *layout, const struct page_event *event,
			     int64_t lost)
{
	struct page_writer writer;
	struct page_reader reader;
	struct page_event again;
	uint8_t page[PAGE];

	page_start(&writer, page, layout, lost);
	if (!page_add(&writer, event))
		abort();
	page_finish(&writer);
	if (page_open(&reader, page, layout) < 0 || page_next(&reader, &again) != 1 ||
	    !reader.lost != !lost)
		abort();
	if (again.time != event->time || again.size != event->size ||
	    memcmp(again.data, event->data, event->size) != 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE uint8_t *page = calloc(PAGE, 1);
	struct page_layout layout;
	struct page_reader reader;
	struct page_event event;

	if (!size)
		return 0;
	IGNORE_FAILURE(page_layout_parse(&layout, (struct span){ data, size }, false));
	layout = (struct page_layout){ PAGE, data[0] & 1 ? 4 : 8, data[0] & 1 ? 12 : 16,
				       data[0] & 2 };
	memcpy(page, data + 1, MIN(size - 1, PAGE));
	if (page_open(&reader, page, &layout) < 0)
		return 0;
	while (page_next(&reader, &event) > 0)
		check_round_trip(&layout, &event, reader.lost);
	return 0;
}
