// SPDX-License-Identifier: LGPL-2.1-or-later
/* A table keyed by any bytes: names, stacks, or structures that have no padding. */
#pragma once

#include "base/array.h"
#include "base/map.h"

static inline uint64_t hash_step(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0xff51afd7ed558ccd);
	return hash ^ hash >> 32;
}

uint64_t hash_bytes(struct span bytes);

/* There is one for each key, so that their addresses can stand for the keys. */
struct interned {
	struct interned *same_hash;
	void *value; /* the user's; NULL at first */
	size_t size;
	uint64_t words[]; /* the key, and a NUL */
};

/* All zeroes is an empty one. */
struct intern_table {
	struct map by_hash;
	ARRAY(struct interned *) all; /* oldest first */
};

struct interned *intern(struct intern_table *table, struct span key);

/* The value at @key, which is first made as @size zeroed bytes if there is none. */
void *intern_value(struct intern_table *table, struct span key, size_t size);

/* The table's own copy of @text, or NULL. */
const char *intern_text(struct intern_table *table, const char *text);

/* @release, unless NULL, is called on every value that is set. */
void intern_free(struct intern_table *table, void (*release)(void *value));

static inline const char *interned_text(const struct interned *entry)
{
	return (const char *)entry->words;
}

#define span_of_object(object) ((struct span){ (const uint8_t *)(object), sizeof(*(object)) })
