// SPDX-License-Identifier: LGPL-2.1-or-later
/* Events that found no room in a full buffer. No page marks them: a file has only their totals. */
#pragma once

#include "timeline/timeline.h"

/* All zeroes has none. */
struct drops {
	ARRAY(struct record) by_stream; /* without data; ->lost is the total */
	size_t given;
	uint64_t last_time;
};

MUST_CHECK int drops_init(struct drops *drops, const struct timeline *timeline);
void drops_free(struct drops *drops);

/* Give it every record, since the totals take their times from the last ones. */
static inline void drops_note(struct drops *drops, const struct record *record)
{
	drops->last_time = record->ts;
	if (drops->by_stream.count)
		drops->by_stream.items[record->stream->first_part].raw_ts = record->raw_ts;
}

/* The total of the next stream that has one, or NULL. */
const struct record *drops_next(struct drops *drops);
