// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/repage.h"

#include "ring/page_writer.h"

static uint64_t place_key(size_t instance, uint32_t cpu)
{
	return (uint64_t)instance << 32 | cpu;
}

int repager_init(struct repager *repager, struct timeline *timeline)
{
	repager->timeline = timeline;
	array_for_each(stream, &timeline->streams) {
		struct supply supply = { stream, timeline_next_in(timeline, stream->index),
					 NO_QUOTA };

		TRY(array_append(&repager->supplies, supply));
	}
	array_for_each(supply, &repager->supplies)
		TRY(map_put(&repager->by_place,
			    place_key(supply->stream->track->index, supply->stream->cpu), supply));
	return 0;
}

void repager_free(struct repager *repager)
{
	array_free(&repager->supplies);
	map_free(&repager->by_place, NULL);
}

static uint64_t stamp_of(const struct repager *repager, const struct record *record)
{
	struct tsc_scale scale = repager->scale;

	if (repager->stamps != STAMP_CYCLES)
		return repager->stamps == STAMP_RAW ? record->raw_ts : record->ts;
	/* Rounded up, since tsc_to_ns() rounds down. */
	return (uint64_t)((((unsigned __int128)record->ts << scale.shift) + scale.mult - 1) /
			  scale.mult);
}

static bool may_take(const struct supply *supply)
{
	return supply->next && supply->quota.events && supply->next->ts <= supply->quota.until;
}

static bool move_record(struct repager *repager, struct supply *supply, struct page_writer *writer)
{
	const struct record *record = supply->next;
	struct page_event event = { record->data, record->size, stamp_of(repager, record) };

	if (!page_add(writer, &event))
		return false;
	supply->quota.events--;
	repager->events++;
	supply->next = timeline_next_in(repager->timeline, supply->stream->index);
	return true;
}

/* Only a page's header can say that events were lost, so a record after a loss starts a page. */
static int fill_page(struct repager *repager, struct supply *supply, uint8_t *page,
		     const struct page_layout *layout)
{
	struct page_writer writer;

	page_start(&writer, page, layout, supply->next->lost);
	if (!move_record(repager, supply, &writer))
		return fail(EOVERFLOW, "an event of %u bytes does not fit in a page of %u",
			    supply->next->size, layout->size);
	while (may_take(supply) && !supply->next->lost && move_record(repager, supply, &writer))
		continue;
	page_finish(&writer);
	supply->quota.pages--;
	return 0;
}

ssize_t repager_read(void *context, size_t instance, uint32_t cpu, void *into, size_t size)
{
	struct repager *repager = context;
	struct supply *supply = map_get(&repager->by_place, place_key(instance, cpu));
	size_t filled = 0;

	if (!supply)
		return 0;
	const struct track *track = supply->stream->track;
	struct page_layout layout = instance_layout(track->source->file, track->instance);

	for (; filled + layout.size <= size && supply->quota.pages && may_take(supply);
	     filled += layout.size)
		TRY(fill_page(repager, supply, (uint8_t *)into + filled, &layout));
	return (ssize_t)filled;
}
