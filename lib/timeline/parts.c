// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/parts.h"

#include "base/intern.h"

static void release_table(struct intern_table *table)
{
	intern_free(table, NULL);
}

int link_track_parts(struct timeline *timeline)
{
	CLEANUP(release_table) struct intern_table firsts = {};
	AUTO_BUFFER key = {};

	array_for_each(track, &timeline->tracks) {
		key.size = 0;
		buffer_printf(&key, "%zu %s", first_part_index(track->source),
			      track->instance->name);
		struct interned *entry = key.failed ? NULL : intern(&firsts, buffer_span(&key));

		if (!entry)
			return fail_no_memory();
		const struct track *first = entry->value = entry->value ?: track;

		/* Two instances of one file are two, even if they have one name. */
		track->first_part = first->source == track->source ? track : first;
	}
	return 0;
}

int link_stream_parts(struct timeline *timeline)
{
	CLEANUP(release_table) struct intern_table firsts = {};

	array_for_each(stream, &timeline->streams) {
		const uint64_t key[] = { stream->track->first_part->index, stream->cpu };
		struct interned *entry = intern(&firsts, span_of_object(&key));

		if (!entry)
			return error_code();
		const struct stream *first = entry->value = entry->value ?: stream;

		stream->first_part = first->index;
	}
	return 0;
}
