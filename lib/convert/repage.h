// SPDX-License-Identifier: LGPL-2.1-or-later
/* Packs the records of a timeline into new pages, one CPU of one instance at a time. */
#pragma once

#include "base/map.h"
#include "timeline/timeline.h"

/* What an event is stamped with in its new page. */
enum stamp_source {
	STAMP_RAW,
	STAMP_TIMELINE,
	STAMP_CYCLES, /* the timeline's nanoseconds as cycles of ->scale */
};

/* How much more of a stream may go into the file that is being written. */
struct quota {
	uint64_t events, pages;
	uint64_t until; /* the last time */
};

#define NO_QUOTA ((struct quota){ UINT64_MAX, UINT64_MAX, UINT64_MAX })

/* How far one stream of the timeline has been packed. */
struct repage_stream {
	const struct stream *stream;
	const struct record *next; /* NULL once the stream has ended */
	struct quota quota;
};

struct repager {
	struct timeline *timeline;
	const struct source *source;
	enum stamp_source stamps;
	struct tsc_scale scale;
	ARRAY(struct repage_stream) streams; /* in the timeline's order */
	struct map by_place;
	uint64_t events; /* how many have been packed */
};

/* Takes over the reading of one of @timeline's files. */
MUST_CHECK int repager_init(struct repager *repager, struct timeline *timeline,
			    const struct source *source);
void repager_free(struct repager *repager);

/* The ->read of a struct derived_file whose instances are those of the file. */
MUST_CHECK ssize_t repager_read(void *context, size_t instance, uint32_t cpu, void *into,
				size_t size);
