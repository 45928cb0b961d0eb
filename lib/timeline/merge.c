// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/merge.h"

/*
 * Reading ahead multiplies the memory of every stream, so it is for timelines with few pages in
 * all.
 */
#define READ_AHEAD_PAGE_BYTES (256U << 10)

static inline bool precedes(struct heap_entry a, struct heap_entry b)
{
	return a.ts < b.ts || (a.ts == b.ts && a.feed < b.feed);
}

static inline void sift_down(struct merge *merge, size_t at, struct heap_entry entry)
{
	struct heap_entry *heap = merge->heap;

	for (size_t child; (child = 2 * at + 1) < merge->heap_size; at = child) {
		child += child + 1 < merge->heap_size && precedes(heap[child + 1], heap[child]);
		if (!precedes(heap[child], entry))
			break;
		heap[at] = heap[child];
	}
	heap[at] = entry;
}

void merge_start(struct merge *merge, size_t feed_count)
{
	merge->page_bytes = merge->heap_size = 0;
	for (struct feed *feed = merge->feeds; feed < merge->feeds + feed_count; feed++) {
		merge->page_bytes += feed->layout.size;
		if (!feed->ended)
			merge->heap[merge->heap_size++] =
				(struct heap_entry){ .ts = feed->record.ts, .feed = feed };
	}
	for (size_t at = merge->heap_size / 2; at--;)
		sift_down(merge, at, merge->heap[at]);
}

ALWAYS_INLINE void replace_taken_top(struct merge *merge)
{
	if (!merge->top_taken)
		return;
	struct feed *feed = merge->heap[0].feed;

	merge->top_taken = false;
	if (likely(feed_advance(feed)))
		sift_down(merge, 0, (struct heap_entry){ .ts = feed->record.ts, .feed = feed });
	else
		sift_down(merge, 0, merge->heap[--merge->heap_size]);
}

const struct record *timeline_next(struct timeline *timeline)
{
	struct merge *merge = timeline->merge;

	replace_taken_top(merge);
	if (unlikely(!merge->heap_size))
		return NULL;
	merge->top_taken = true;
	return &merge->heap[0].feed->record;
}

const struct record *timeline_peek(struct timeline *timeline, const struct track *track)
{
	struct merge *merge = timeline->merge;
	const struct heap_entry *first = NULL;

	replace_taken_top(merge);
	for (size_t at = 0; at < merge->heap_size && first != merge->heap; at++) {
		const struct heap_entry *entry = &merge->heap[at];

		if (entry->feed->record.stream->track == track &&
		    (!first || precedes(*entry, *first)))
			first = entry;
	}
	return first ? &first->feed->record : NULL;
}

const struct record *timeline_peek_stream(struct timeline *timeline, const struct stream *stream)
{
	const struct feed *feed = &timeline->merge->feeds[stream->index];

	replace_taken_top(timeline->merge);
	return feed->ended ? NULL : &feed->record;
}

const struct record *timeline_peek_any(struct timeline *timeline)
{
	struct merge *merge = timeline->merge;

	replace_taken_top(merge);
	return merge->heap_size ? &merge->heap[0].feed->record : NULL;
}

int timeline_resume(struct timeline *timeline, const struct timeline_options *options)
{
	struct merge *merge = timeline->merge;

	replace_taken_top(merge);
	for (size_t i = 0; i < timeline->streams.count; i++)
		TRY(feed_resume(&merge->feeds[i], timeline, options));
	merge_start(merge, timeline->streams.count);
	return 0;
}

uint64_t timeline_noise_ns(const struct timeline *timeline, const struct stream *stream)
{
	return timeline->merge->feeds[stream->index].times.conversion.steady_bound_ns;
}

const struct record *timeline_next_in(struct timeline *timeline, size_t stream)
{
	struct feed *feed = &timeline->merge->feeds[stream];

	if (feed->started && !feed->ended)
		feed_advance(feed);
	feed->started = true;
	return feed->ended ? NULL : &feed->record;
}

bool timeline_read_ahead(struct timeline *timeline, struct codec_state *codec)
{
	struct merge *merge = timeline->merge;

	if (merge->page_bytes > READ_AHEAD_PAGE_BYTES)
		return false;
	/* The emptiest queues first. */
	for (size_t room = READ_AHEAD_BLOCKS; room; room--) {
		for (size_t i = 0; i < timeline->streams.count; i++) {
			const struct feed *feed = &merge->feeds[i];
			struct page_source *pages = feed->pages;

			/* Past the end of a window, meeting damage would be left to chance. */
			if (feed->to == UINT64_MAX && pages->ops->read_ahead &&
			    pages->ops->read_ahead(pages, room, codec))
				return true;
		}
	}
	return false;
}
