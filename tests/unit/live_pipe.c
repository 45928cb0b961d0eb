// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>

#include "live/kernel_pages.h"
#include "timeline/feed.h"
#include "unit.h"

#define SIZE 128
#define DATA_OFFSET 16
#define EVENT_SIZE 8

static const struct page_layout layout = { SIZE, 8, DATA_OFFSET, false };

/* A page that follows @lost events, and holds one event or only a discarded one. */
static void send_page(int fd, int64_t lost, bool has_event)
{
	uint8_t page[SIZE] = {};
	uint32_t marks = (lost ? PAGE_LOST_EVENTS : 0) | (lost > 0 ? PAGE_LOST_COUNT_STORED : 0);

	store_u64(page + 8, EVENT_SIZE | marks, false);
	store_u32(page + DATA_OFFSET, 1 << 5 | (has_event ? 1 : RECORD_PADDING), false);
	store_u32(page + DATA_OFFSET + 4, 4, false);
	store_u64(page + DATA_OFFSET + EVENT_SIZE, lost, false);
	MUST(write(fd, page, SIZE) == SIZE);
}

TEST(losses_before_one_event_add_up_however_the_pages_arrive)
{
	struct saved_error failure = {};
	struct feed feed = { .layout = layout };
	uint64_t seed = 9;
	int ends[2];

	MUST_SUCCEED(pipe2(ends, O_NONBLOCK));
	feed.pages = kernel_pages_open(ends[0], SIZE, &failure);
	MUST(feed.pages);
	for (int round = 0; round < 1000; round++) {
		int64_t total = 0;
		bool is_unknown = false;

		for (uint64_t left = 1 + random_below(&seed, 4); left--;) {
			int64_t lost = (int64_t)random_below(&seed, 10) - 1;

			total += lost;
			is_unknown |= lost == LOST_COUNT_UNKNOWN;
			send_page(ends[1], lost, !left);
			if (left && random_below(&seed, 2))
				CHECK_EQUAL(feed_load(&feed), false);
		}
		MUST(feed_load(&feed));
		CHECK_EQUAL(feed.record.lost, is_unknown ? LOST_COUNT_UNKNOWN : total);
		CHECK_EQUAL(feed.record.starts_page, true);
	}
	CHECK_EQUAL(failure.code, 0);
	feed_close(&feed);
}
