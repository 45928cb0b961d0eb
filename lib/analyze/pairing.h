// SPDX-License-Identifier: LGPL-2.1-or-later
/* Holds the first half of each measurement until its second half comes. */
#pragma once

#include "base/intern.h"

/* Past this many open halves, the oldest is given up. */
#define PAIRING_LIMIT (1U << 18)

/* Two halves belong together if all of this is equal. */
struct pair_key {
	uint64_t rule;	/* what is being measured */
	uint64_t scope; /* a task, a CPU, a device, or 0 */
	uint64_t value;
};

struct opening {
	uint64_t ts;
	int32_t pid;
	uint32_t cpu;
	/* The rest is the user's. */
	void *subject;
	const void *detail;
	uint64_t marks[3];
};

/* All zeroes is an empty one. */
struct pairing {
	struct map by_hash;
	struct pairing_node *oldest, *newest, *spare;
	size_t open;
	bool unlimited;	    /* for a job that is about what stays open */
	uint64_t abandoned; /* first halves that were given up, those over the limit included */
	uint64_t over_limit;
	uint64_t unmatched; /* second halves that found no first */
};

/* A zeroed opening, or NULL. Openings with one key nest: the newest is the first to close. */
struct opening *pairing_open(struct pairing *pairing, struct pair_key key);

/* The same for what cannot nest: an opening that has this key has missed its end. */
struct opening *pairing_restart(struct pairing *pairing, struct pair_key key);

/* The newest opening with this key, or NULL. */
struct opening *pairing_find(const struct pairing *pairing, struct pair_key key);

/* Takes it out, too. It stays valid until the next one is opened. */
const struct opening *pairing_close(struct pairing *pairing, struct pair_key key);

/* After a gap in the events, any opening may have missed its end. */
void pairing_abandon_all(struct pairing *pairing);

void pairing_free(struct pairing *pairing);
