// SPDX-License-Identifier: LGPL-2.1-or-later
#include "rows/drops.h"

#include "file/extension.h"

static int64_t dropped_on(const struct losses *losses, uint32_t cpu)
{
	array_for_each(loss, &losses->cpus) {
		if (loss->cpu == cpu)
			return (int64_t)MIN(loss->dropped, INT64_MAX);
	}
	return 0;
}

static void count_track(struct drops *drops, const struct track *track)
{
	struct trace_file *file = track->source->file;
	struct losses losses = {};

	if (extension_get_losses(&file->header, track->instance, &losses) < 0)
		trace_file_damage(file, 0, "%s", error_message());
	array_for_each(total, &drops->by_stream) {
		if (total->stream->track->first_part == track &&
		    total->stream->first_part == total->stream->index)
			total->lost = dropped_on(&losses, total->stream->cpu);
	}
	array_free(&losses.cpus);
}

int drops_init(struct drops *drops, const struct timeline *timeline)
{
	array_for_each(stream, &timeline->streams)
		TRY(array_append(&drops->by_stream, (struct record){ .stream = stream }));
	/* Each part of a recording has the totals of the whole. */
	array_for_each(track, &timeline->tracks) {
		if (track->first_part == track)
			count_track(drops, track);
	}
	return 0;
}

void drops_free(struct drops *drops)
{
	array_free(&drops->by_stream);
}

const struct record *drops_next(struct drops *drops)
{
	while (drops->given < drops->by_stream.count) {
		struct record *total = &drops->by_stream.items[drops->given++];

		total->ts = drops->last_time;
		if (total->lost)
			return total;
	}
	return NULL;
}
