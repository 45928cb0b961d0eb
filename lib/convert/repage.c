// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/repage.h"

#include "ring/page_writer.h"

static uint64_t place_key(size_t instance, uint32_t cpu)
{
	return (uint64_t)instance << 32 | cpu;
}

int repager_init(struct repager *repager, struct timeline *timeline, const struct source *source)
{
	repager->timeline = timeline;
	repager->source = source;
	array_for_each(stream, &timeline->streams) {
		if (stream->track->source != source)
			continue;
		struct repage_stream input = { .stream = stream,
					       .next = timeline_next_in(timeline, stream->index),
					       .quota = NO_QUOTA };

		TRY(array_append(&repager->streams, input));
	}
	array_for_each(input, &repager->streams)
		TRY(map_put(&repager->by_place,
			    place_key(track_place(input->stream->track), input->stream->cpu),
			    input));
	return 0;
}

void repager_free(struct repager *repager)
{
	array_free(&repager->streams);
	map_free(&repager->by_place, NULL);
}

static uint64_t stamp_of(const struct repager *repager, const struct record *record)
{
	struct tsc_scale scale = repager->scale;

	if (repager->stamps != STAMP_CYCLES)
		return repager->stamps == STAMP_RAW ? record->raw_ts : record->ts;
	/* Rounded up, since tsc_to_ns() rounds down. */
	return wide_divide_up(wide_shift_left(wide_of(record->ts), scale.shift), scale.mult);
}

static bool may_take(const struct repage_stream *input)
{
	return input->next && input->quota.events && input->next->ts <= input->quota.until;
}

static bool move_record(struct repager *repager, struct repage_stream *input,
			struct page_writer *writer)
{
	const struct record *record = input->next;
	struct page_event event = { .data = record->data,
				    .size = record->size,
				    .time = stamp_of(repager, record) };

	if (!page_add(writer, &event))
		return false;
	input->quota.events--;
	repager->events++;
	input->next = timeline_next_in(repager->timeline, input->stream->index);
	return true;
}

/* Only a page's header can say that events were lost, so a record after a loss starts a page. */
static int fill_page(struct repager *repager, struct repage_stream *input, uint8_t *page,
		     const struct page_layout *layout)
{
	struct page_writer writer;

	page_start(&writer, page, layout, input->next->lost);
	if (!move_record(repager, input, &writer))
		return fail(EOVERFLOW, "an event of %u bytes does not fit in a page of %u",
			    input->next->size, layout->size);
	while (may_take(input) && !input->next->lost && move_record(repager, input, &writer))
		continue;
	page_finish(&writer);
	input->quota.pages--;
	return 0;
}

ssize_t repager_read(void *context, size_t instance, uint32_t cpu, void *into, size_t size)
{
	struct repager *repager = context;
	struct repage_stream *input = map_get(&repager->by_place, place_key(instance, cpu));
	size_t filled = 0;

	if (!input)
		return 0;
	const struct track *track = input->stream->track;
	struct page_layout layout = instance_layout(track->source->file, track->instance);

	for (; filled + layout.size <= size && input->quota.pages && may_take(input);
	     filled += layout.size)
		TRY(fill_page(repager, input, (uint8_t *)into + filled, &layout));
	return (ssize_t)filled;
}
