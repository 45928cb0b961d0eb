// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ring/page_writer.h"
#include "unit.h"

#include <traceevent/kbuffer.h>

#define PAGE 4096

static const struct page_layout little = { PAGE, 8, 16, false };

/* A page of the given record words, as a little-endian 64-bit kernel would write it. */
static void fill_page(uint8_t *page, uint64_t time, uint64_t flags, const uint32_t *words,
		      size_t count)
{
	memset(page, 0, PAGE);
	store_u64(page, time, false);
	store_u64(page + 8, flags | count * 4, false);
	for (size_t i = 0; i < count; i++)
		store_u32(page + 16 + 4 * i, words[i], false);
}

#define WORD(type, delta) ((uint32_t)(delta) << 5 | (type))
#define OPEN_PAGE(reader, page, time, flags, ...)                                                  \
	do {                                                                                       \
		const uint32_t words[] = { __VA_ARGS__ };                                          \
		fill_page(page, time, flags, words, ARRAY_SIZE(words));                            \
		MUST_SUCCEED(page_open(reader, page, &little));                                    \
	} while (0)

static uint64_t next_time(struct page_reader *reader)
{
	struct page_event event;

	MUST(page_next(reader, &event) == 1);
	return event.time;
}

TEST(discarded_events_and_extends_move_the_time)
{
	struct page_reader reader;
	struct page_event event;
	uint8_t page[PAGE];

	OPEN_PAGE(&reader, page, 1000, 0, WORD(1, 5), 0, WORD(RECORD_PADDING, 7), 8, 0, WORD(1, 1),
		  0, WORD(RECORD_TIME_EXTEND, 3), 2, WORD(1, 0), 0, WORD(RECORD_PADDING, 0));
	CHECK_EQUAL(next_time(&reader), 1005);
	CHECK_EQUAL(next_time(&reader), 1013);
	CHECK_EQUAL(next_time(&reader), 1013 + (2 << 27) + 3);
	CHECK_EQUAL(page_next(&reader, &event), 0);
}

TEST(an_absolute_stamp_gets_its_top_bits_back_with_a_carry)
{
	const uint64_t top = UINT64_C(3) << 59;
	struct page_reader reader;
	uint8_t page[PAGE];

	OPEN_PAGE(&reader, page, top + 50, 0, WORD(RECORD_TIME_STAMP, 90), 0, WORD(1, 0), 0,
		  WORD(RECORD_TIME_STAMP, 4), 0, WORD(1, 0), 0);
	CHECK_EQUAL(next_time(&reader), top + 90);
	CHECK_EQUAL(next_time(&reader), (UINT64_C(4) << 59) + 4);
}

TEST(loss_flags_are_read_as_both_kernels_write_them)
{
	struct page_reader reader;
	uint8_t page[PAGE];

	OPEN_PAGE(&reader, page, 1, PAGE_LOST_EVENTS, WORD(1, 0), 0);
	CHECK_EQUAL(reader.lost, LOST_COUNT_UNKNOWN);
	/* 6.1 extends the sign of the flags. */
	store_u64(page + 8, UINT64_C(0xffffffffc0000008), false);
	store_u64(page + 24, 77, false);
	MUST_SUCCEED(page_open(&reader, page, &little));
	CHECK_EQUAL(reader.lost, 77);
}

TEST(lengths_past_the_page_are_refused)
{
	struct page_reader reader;
	struct page_event event;
	uint8_t page[PAGE];

	OPEN_PAGE(&reader, page, 1, 0, WORD(RECORD_LONG_EVENT, 0), 0xfffffffc, 0);
	CHECK_EQUAL(page_next(&reader, &event), -EBADMSG);
	CHECK_EQUAL(page_next(&reader, &event), 0);
	OPEN_PAGE(&reader, page, 1, 0, WORD(5, 0), 0);
	CHECK_EQUAL(page_next(&reader, &event), -EBADMSG);
	store_u64(page + 8, 1 << 20, false);
	CHECK_EQUAL(page_open(&reader, page, &little), -EBADMSG);
}

static void compare_decoders(uint8_t *page, const struct page_layout *layout,
			     const struct page_event *written, size_t count, int64_t lost)
{
	struct kbuffer *peer =
		kbuffer_alloc(layout->long_size == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
			      layout->big_endian ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
	struct page_reader reader;
	struct page_event event;
	unsigned long long time;

	MUST_SUCCEED(page_open(&reader, page, layout));
	kbuffer_load_subbuffer(peer, page);
	CHECK_EQUAL(reader.lost, lost);
	CHECK_EQUAL(kbuffer_missed_events(peer), lost);
	for (size_t i = 0; i < count; i++) {
		MUST(page_next(&reader, &event) == 1);
		CHECK_EQUAL(event.time, written[i].time);
		MUST(event.size == written[i].size &&
		     !memcmp(event.data, written[i].data, event.size));
		CU_ASSERT_PTR_EQUAL(i ? kbuffer_next_event(peer, &time)
				      : kbuffer_read_event(peer, &time),
				    event.data);
		CHECK_EQUAL(time, event.time);
	}
	CHECK_EQUAL(page_next(&reader, &event), 0);
	kbuffer_free(peer);
}

TEST(random_pages_read_back_here_and_in_libtraceevent)
{
	uint8_t page[PAGE], payload[600];
	uint64_t seed = 1;

	for (size_t i = 0; i < sizeof(payload); i++)
		payload[i] = random_next(&seed);
	for (int round = 0; round < 400; round++) {
		struct page_layout layout = { PAGE, round & 1 ? 4 : 8, round & 1 ? 12 : 16,
					      round & 2 };
		int64_t lost = (int64_t)random_below(&seed, 4) - 1;
		uint64_t time = random_next(&seed) >> 2;
		struct page_event events[PAGE / 8];
		struct page_writer writer;
		size_t count = 0;

		page_start(&writer, page, &layout, lost);
		do {
			time += random_next(&seed) >> (24 + random_below(&seed, 40));
			events[count].data = payload + random_below(&seed, 300);
			events[count].size = 4 + 4 * random_below(&seed, 50);
			events[count].time = time;
		} while (page_add(&writer, &events[count]) && ++count);
		page_finish(&writer);
		MUST(count > 0);
		compare_decoders(page, &layout, events, count, lost);
	}
}
