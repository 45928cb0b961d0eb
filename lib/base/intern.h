// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A table keyed by any bytes: names, stacks, or structures that have no padding. Look-ups are
 * inline, so that for a key of a fixed size they come down to a few instructions.
 */
#pragma once

#include "base/array.h"
#include "base/endian.h"
#include "base/map.h"

static inline uint64_t hash_step(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0xff51afd7ed558ccd);
	return hash ^ hash >> 32;
}

ALWAYS_INLINE uint64_t hash_bytes(struct span bytes)
{
	uint64_t hash = hash_step(1, bytes.size), tail = 0;
	size_t at = 0;

	for (; at + sizeof(uint64_t) <= bytes.size; at += sizeof(uint64_t))
		hash = hash_step(hash, load_u64(bytes.data + at, false));
	for (; at < bytes.size; at++)
		tail = tail << 8 | bytes.data[at];
	return hash + tail;
}

/* There is one for each key, so that their addresses can stand for the keys. */
struct interned {
	struct interned *same_hash;
	void *value; /* intern_value()'s, or else the user's and NULL at first */
	size_t size;
	uint64_t words[]; /* the key, and a NUL */
};

/* All zeroes is an empty one. */
struct intern_table {
	struct map by_hash;
	ARRAY(struct interned *) all; /* oldest first */
};

struct interned *intern_add(struct intern_table *table, struct span key, size_t value_size);

/* NULL if @key has not been added. */
ALWAYS_INLINE struct interned *intern_find(const struct intern_table *table, struct span key)
{
	struct interned *entry = map_get(&table->by_hash, hash_bytes(key));

	while (entry && (entry->size != key.size ||
			 (key.size && memcmp(entry->words, key.data, key.size) != 0)))
		entry = entry->same_hash;
	return entry;
}

/*
 * The entry for @key, or NULL. A new one holds a value of @value_size zeroed bytes, if that is not
 * 0.
 */
ALWAYS_INLINE struct interned *intern_sized(struct intern_table *table, struct span key,
					    size_t value_size)
{
	return intern_find(table, key) ?: intern_add(table, key, value_size);
}

static inline struct interned *intern(struct intern_table *table, struct span key)
{
	return intern_sized(table, key, 0);
}

ALWAYS_INLINE void *intern_value(struct intern_table *table, struct span key, size_t size)
{
	struct interned *entry = intern_sized(table, key, size);

	return likely(entry) ? entry->value : NULL;
}

/* The table's own copy of @text, or NULL. */
const char *intern_text(struct intern_table *table, const char *text);

/* @clear, unless NULL, frees what each value refers to. */
void intern_free(struct intern_table *table, void (*clear)(void *value));

static inline const char *interned_text(const struct interned *entry)
{
	return (const char *)entry->words;
}

#define span_of_object(object) ((struct span){ (const uint8_t *)(object), sizeof(*(object)) })
