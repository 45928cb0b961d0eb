// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/pairing.h"

struct links {
	struct pairing_node *older, *newer;
};

struct pairing_node {
	struct opening opening;
	struct pair_key key;
	uint64_t hash;
	struct links all;	/* ->older also chains the spare nodes */
	struct links same_hash; /* the map holds the newest */
};

static uint64_t hash_key(struct pair_key key)
{
	/* The map stirs it again. */
	return key.rule * UINT64_C(0xc2b2ae3d27d4eb4f) + key.scope * UINT64_C(0x165667b19e3779f9) +
	       key.value;
}

static inline struct pairing_node *find_node(const struct pairing *pairing, struct pair_key key)
{
	struct pairing_node *node = map_get(&pairing->by_hash, hash_key(key));

	while (node && (node->key.rule != key.rule || node->key.scope != key.scope ||
			node->key.value != key.value))
		node = node->same_hash.older;
	return node;
}

static void unlink_by_hash(struct pairing *pairing, const struct pairing_node *node)
{
	struct links links = node->same_hash;

	if (links.older)
		links.older->same_hash.newer = links.newer;
	if (links.newer)
		links.newer->same_hash.older = links.older;
	else if (links.older)
		map_probe(&pairing->by_hash, node->hash)->value = links.older;
	else
		map_remove(&pairing->by_hash, node->hash);
}

static void retire(struct pairing *pairing, struct pairing_node *node)
{
	unlink_by_hash(pairing, node);
	*(node->all.older ? &node->all.older->all.newer : &pairing->oldest) = node->all.newer;
	*(node->all.newer ? &node->all.newer->all.older : &pairing->newest) = node->all.older;
	node->all.older = pairing->spare;
	pairing->spare = node;
	pairing->open--;
}

static void abandon(struct pairing *pairing, struct pairing_node *node)
{
	retire(pairing, node);
	pairing->abandoned++;
}

struct opening *pairing_open(struct pairing *pairing, struct pair_key key)
{
	if (unlikely(pairing->open == PAIRING_LIMIT && !pairing->unlimited)) {
		abandon(pairing, pairing->oldest);
		pairing->over_limit++;
	}
	if (unlikely(!pairing->spare))
		pairing->spare = allocate(1, sizeof(*pairing->spare));
	struct pairing_node *node = pairing->spare;
	uint64_t hash = hash_key(key);
	struct pairing_node *nested_in = map_get(&pairing->by_hash, hash);

	if (unlikely(!node || map_put(&pairing->by_hash, hash, node) < 0))
		return NULL;
	pairing->spare = node->all.older;
	node->opening = (struct opening){};
	node->key = key;
	node->hash = hash;
	node->all = (struct links){ .older = pairing->newest };
	node->same_hash = (struct links){ .older = nested_in };
	if (nested_in)
		nested_in->same_hash.newer = node;
	*(pairing->newest ? &pairing->newest->all.newer : &pairing->oldest) = node;
	pairing->newest = node;
	pairing->open++;
	return &node->opening;
}

struct opening *pairing_restart(struct pairing *pairing, struct pair_key key)
{
	struct pairing_node *stale = find_node(pairing, key);

	if (stale)
		abandon(pairing, stale);
	return pairing_open(pairing, key);
}

struct opening *pairing_find(const struct pairing *pairing, struct pair_key key)
{
	struct pairing_node *node = find_node(pairing, key);

	return node ? &node->opening : NULL;
}

const struct opening *pairing_close(struct pairing *pairing, struct pair_key key)
{
	struct pairing_node *node = find_node(pairing, key);

	if (!node) {
		pairing->unmatched++;
		return NULL;
	}
	retire(pairing, node);
	return &node->opening;
}

void pairing_abandon_all(struct pairing *pairing)
{
	while (pairing->newest)
		abandon(pairing, pairing->newest);
}

void pairing_free(struct pairing *pairing)
{
	pairing_abandon_all(pairing);
	while (pairing->spare) {
		struct pairing_node *node = pairing->spare;

		pairing->spare = node->all.older;
		free(node);
	}
	map_free(&pairing->by_hash, NULL);
	*pairing = (struct pairing){};
}
