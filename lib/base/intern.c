// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/intern.h"

struct interned *intern_add(struct intern_table *table, struct span key, size_t value_size)
{
	size_t key_words = key.size / sizeof(uint64_t) + 1;
	struct interned *entry =
		allocate(1, sizeof(*entry) + key_words * sizeof(uint64_t) + value_size);
	uint64_t hash = hash_bytes(key);

	if (!entry || array_append(&table->all, entry) < 0) {
		free(entry);
		return NULL;
	}
	entry->same_hash = map_get(&table->by_hash, hash);
	entry->value = value_size ? entry->words + key_words : NULL;
	entry->size = key.size;
	if (key.size)
		memcpy(entry->words, key.data, key.size);
	return map_put(&table->by_hash, hash, entry) < 0 ? NULL : entry;
}

const char *intern_text(struct intern_table *table, const char *text)
{
	const struct interned *entry = intern(table, span_of_string(text));

	return entry ? interned_text(entry) : NULL;
}

void intern_free(struct intern_table *table, void (*clear)(void *value))
{
	array_for_each(entry, &table->all) {
		if (clear)
			clear((*entry)->value);
		free(*entry);
	}
	array_free(&table->all);
	map_free(&table->by_hash, NULL);
}
