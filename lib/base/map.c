// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/map.h"

static int grow(struct map *map)
{
	struct map grown = { .count = map->count, .capacity = MAX(map->capacity * 2, 16) };

	grown.slots = allocate(grown.capacity, sizeof(*grown.slots));
	if (!grown.slots)
		return -ENOMEM;
	map_for_each(slot, map)
		*map_probe(&grown, slot->key) = *slot;
	free(map->slots);
	*map = grown;
	return 0;
}

int map_put(struct map *map, uint64_t key, void *value)
{
	if (map->count >= map->capacity / 2)
		TRY(grow(map));
	struct map_slot *slot = map_probe(map, key);

	map->count += !slot->value;
	*slot = (struct map_slot){ .key = key, .value = value };
	return 0;
}

void *map_get_or_create(struct map *map, uint64_t key, size_t size)
{
	void *value = map_get(map, key);

	if (value)
		return value;
	value = allocate(1, size);
	if (value && map_put(map, key, value) == 0)
		return value;
	free(value);
	return NULL;
}

void *map_remove(struct map *map, uint64_t key)
{
	void *value = map_get(map, key);

	if (!value)
		return NULL;
	size_t mask = map->capacity - 1, hole = map_probe(map, key) - map->slots;

	/* Pull back each later entry that a look-up could otherwise no longer reach. */
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - map_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

void map_free(struct map *map, void (*release)(void *value))
{
	if (release) {
		map_for_each(slot, map)
			release(slot->value);
	}
	free(map->slots);
	*map = (struct map){};
}
