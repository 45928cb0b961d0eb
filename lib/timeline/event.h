// SPDX-License-Identifier: LGPL-2.1-or-later
/* A record, with what it takes to understand it. */
#pragma once

#include "file/catalog.h"
#include "timeline/timeline.h"

struct event {
	const struct record *record;
	struct span data;	       /* the record's bytes, for the field_ accessors */
	const struct event_type *type; /* NULL if the file has no format for it */
	struct catalog *catalog;
	int32_t pid;
};

static inline struct event event_of(struct catalog *catalog, const struct record *record)
{
	struct span data = { record->data, record->size };

	return (struct event){
		.record = record,
		.data = data,
		.type = catalog_type(catalog, load_u16(data.data, catalog->big_endian)),
		.catalog = catalog,
		.pid = record_pid(data, catalog->big_endian),
	};
}
