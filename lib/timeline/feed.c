// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/feed.h"

static const uint8_t *next_page(struct feed *feed)
{
	if (feed->next_page >= block_queue_current(&feed->blocks)->block.size) {
		feed->next_page = 0;
		if (!block_queue_next(&feed->blocks))
			return NULL;
	}
	feed->next_page += feed->layout.size;
	return block_queue_current(&feed->blocks)->block.data + feed->next_page - feed->layout.size;
}

bool feed_turn_page(struct feed *feed, struct page_event *event, int status)
{
	while (status <= 0) {
		if (status < 0)
			block_report_damage(block_queue_current(&feed->blocks),
					    feed->next_page - feed->layout.size);
		const uint8_t *page = next_page(feed);

		if (!page) {
			feed->ended = true;
			return false;
		}
		status = page_open(&feed->page, page, &feed->layout);
		if (status < 0)
			continue;
		/* A page may hold nothing but padding: its losses go to the next event. */
		feed->record.lost = page_add_losses(feed->record.lost, feed->page.lost);
		status = page_next(&feed->page, event);
	}
	clock_conversion_new_page(&feed->times.conversion, event->time, feed->record.raw_ts);
	feed->record.starts_page = true;
	return true;
}

bool feed_skip_to_range(struct feed *feed)
{
	while (!feed->ended && !feed_is_in_range(feed)) {
		if (feed->in_order && feed->record.ts > feed->to)
			feed->ended = true;
		else
			feed_load(feed);
	}
	return !feed->ended;
}

static bool page_is_early(const uint8_t *page, void *context)
{
	const struct feed *feed = context;
	struct stream_times times = feed->times;

	return stream_times_apply(&times, load_u64(page, feed->layout.big_endian)) < feed->from;
}

int feed_open(struct feed *feed, const struct timeline *timeline,
	      const struct timeline_options *options, const struct stream *stream,
	      const struct cpu_data *data, struct codec_state *codec)
{
	const struct track *track = stream->track;

	*feed = (struct feed){
		.record.stream = stream,
		.from = options->from,
		.to = options->to ? options->to : UINT64_MAX,
		.in_order = clock_model_is_monotonic(track->source->model, track->clock) &&
			    clock_model_is_monotonic(track->source->model, timeline->clock),
		.layout = instance_layout(track->source->file, track->instance),
	};
	block_queue_init(&feed->blocks, track->source->file, track->instance, data, codec);
	TRY(stream_times_init(&feed->times, timeline, options, stream));
	if (feed->from && feed->in_order)
		block_seek(block_queue_current(&feed->blocks), page_is_early, feed);
	feed_advance(feed);
	return 0;
}

void feed_close(struct feed *feed)
{
	block_queue_free(&feed->blocks);
}
