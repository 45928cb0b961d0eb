// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Two buffers that snapshots swap, drained by turns, against the order in which events were made.
 */
#include <fcntl.h>

#include "base/io.h"
#include "capture/spool_merge.h"
#include "ring/page_writer.h"
#include "unit.h"

#define PAGE 256
#define EVENTS 600
#define HEADER_PAGE " commit;\toffset:8;\tsize:8;\n data;\toffset:16;\tsize:240;\n"

static const struct page_layout layout = {
	.size = PAGE, .long_size = 8, .data_offset = 16, .big_endian = HOST_BIG_ENDIAN
};

struct ring {
	uint8_t page[PAGE];
	struct page_writer writer;
	struct buffer full;
};

static void turn_page(struct ring *ring)
{
	page_finish(&ring->writer);
	buffer_add(&ring->full, ring->page, PAGE);
	page_start(&ring->writer, ring->page, &layout, 0);
}

static void drain(struct ring *ring, int fd)
{
	MUST_SUCCEED(write_all(fd, ring->full.data, ring->full.size, "the spool"));
	buffer_free(&ring->full);
}

static void play(unsigned seed, int fd)
{
	struct ring rings[2] = {};
	unsigned live = 0, swap_every = 2 + rand_r(&seed) % 200;
	uint64_t time = 0;

	for (int i = 0; i < 2; i++)
		page_start(&rings[i].writer, rings[i].page, &layout, 0);
	for (uint32_t number = 0; number < EVENTS; number++) {
		uint32_t data[32] = { number };
		struct page_event event = { .data = (uint8_t *)data,
					    .size = 4 * (1 + rand_r(&seed) % 32),
					    .time = time += 1 + rand_r(&seed) % 1000 };

		while (!page_add(&rings[live].writer, &event))
			turn_page(&rings[live]);
		if (rand_r(&seed) % 20 == 0)
			drain(&rings[live], fd);
		live ^= rand_r(&seed) % swap_every == 0;
	}
	for (int i = 0; i < 2; i++, live ^= 1) {
		turn_page(&rings[live]);
		drain(&rings[live], fd);
	}
}

static void check_order(const struct session *session)
{
	AUTO_BUFFER pages = {};
	struct page_reader page;
	struct page_event event;
	uint32_t next = 0;

	MUST_SUCCEED(spool_read_file(&session->spool, spool_data_name(0, 0, false).text, &pages));
	for (size_t at = 0; at < pages.size; at += PAGE) {
		MUST_SUCCEED(page_open(&page, pages.data + at, &layout));
		for (; page_next(&page, &event) > 0; next++)
			CHECK_EQUAL(load_u32(event.data, HOST_BIG_ENDIAN), next);
	}
	CHECK_EQUAL(next, EVENTS);
	CHECK_EQUAL(pages_count_events(buffer_span(&pages), &layout), EVENTS);
}

TEST(swapped_buffers_are_merged_in_order)
{
	struct session session = {};
	struct session_instance instance = { .name = string_copy(""),
					     .kind = KIND_PAGES,
					     .page_size = PAGE,
					     .header_page = HEADER_PAGE };

	MUST_SUCCEED(array_append(&session.instances, instance));
	MUST_SUCCEED(spool_create(&session.spool, "spool", &(struct spool_name){}));
	for (unsigned seed = 0; seed < 300; seed++) {
		AUTO_CLOSE int fd =
			spool_open_file(&session.spool, spool_data_name(0, 0, false).text,
					O_WRONLY | O_CREAT | O_TRUNC);

		play(seed, fd);
		MUST_SUCCEED(spool_merge(&session, session.instances.items, 0));
		check_order(&session);
	}
	session_close(&session, true);
}
