// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/intern.h"

#include "base/endian.h"

uint64_t hash_bytes(struct span bytes)
{
	uint64_t hash = hash_step(1, bytes.size), tail = 0;
	size_t at = 0;

	for (; at + sizeof(uint64_t) <= bytes.size; at += sizeof(uint64_t))
		hash = hash_step(hash, load_u64(bytes.data + at, false));
	for (; at < bytes.size; at++)
		tail = tail << 8 | bytes.data[at];
	return hash_step(hash, tail);
}

static struct interned *add_entry(struct intern_table *table, struct span key, uint64_t hash)
{
	struct interned *entry = allocate(1, sizeof(*entry) + key.size + 1);

	if (!entry || array_append(&table->all, entry) < 0) {
		free(entry);
		return NULL;
	}
	entry->same_hash = map_get(&table->by_hash, hash);
	entry->size = key.size;
	if (key.size)
		memcpy(entry->words, key.data, key.size);
	return map_put(&table->by_hash, hash, entry) < 0 ? NULL : entry;
}

struct interned *intern(struct intern_table *table, struct span key)
{
	uint64_t hash = hash_bytes(key);

	for (struct interned *entry = map_get(&table->by_hash, hash); entry;
	     entry = entry->same_hash)
		if (entry->size == key.size &&
		    (!key.size || !memcmp(entry->words, key.data, key.size)))
			return entry;
	return add_entry(table, key, hash);
}

void *intern_value(struct intern_table *table, struct span key, size_t size)
{
	struct interned *entry = intern(table, key);

	if (entry && !entry->value)
		entry->value = allocate(1, size);
	return entry ? entry->value : NULL;
}

const char *intern_text(struct intern_table *table, const char *text)
{
	const struct interned *entry = intern(table, span_of_string(text));

	return entry ? interned_text(entry) : NULL;
}

void intern_free(struct intern_table *table, void (*release)(void *value))
{
	array_for_each(entry, &table->all) {
		if (release && (*entry)->value)
			release((*entry)->value);
		free(*entry);
	}
	array_free(&table->all);
	map_free(&table->by_hash, NULL);
}
