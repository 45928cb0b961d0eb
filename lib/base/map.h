// SPDX-License-Identifier: LGPL-2.1-or-later
/* A hash table from 64-bit keys to non-NULL pointers. All zeroes is an empty one. */
#pragma once

#include "base/error.h"

struct map_slot {
	uint64_t key;
	void *value;
};

struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

static inline size_t map_home(const struct map *map, uint64_t key)
{
	return (key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - __builtin_ctzll(map->capacity));
}

static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
	size_t at = map_home(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? map_probe(map, key)->value : NULL;
}

MUST_CHECK int map_put(struct map *map, uint64_t key, void *value);

/* The value at @key, which is first made as @size zeroed bytes if there is none. */
void *map_get_or_create(struct map *map, uint64_t key, size_t size);

/* Returns what was there, or NULL. */
void *map_remove(struct map *map, uint64_t key);

/* @release, unless NULL, is called on every value. */
void map_free(struct map *map, void (*release)(void *value));

/* Declares @slot, a pointer to each used slot in turn, in no useful order. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a name to declare
#define map_for_each(slot, map)                                                                    \
	for (struct map_slot *slot = (map)->slots; slot && slot < (map)->slots + (map)->capacity;  \
	     slot++)                                                                               \
		if (slot->value)
// NOLINTEND(bugprone-macro-parentheses)
