// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/call_tree.h"

struct call_node *call_tree_find(struct call_tree *tree, struct call_node *parent, uint64_t frame)
{
	uint64_t hash = hash_step(0, (uintptr_t)parent) + frame;
	struct call_node *node = map_get(&tree->by_hash, hash);

	for (; node; node = node->same_hash)
		if (node->parent == parent && node->frame == frame)
			return node;
	node = allocate(1, sizeof(*node));

	if (!node || array_append(&tree->nodes, node) < 0) {
		free(node);
		return NULL;
	}
	node->parent = parent;
	node->frame = frame;
	node->same_hash = map_get(&tree->by_hash, hash);
	node->depth = parent ? parent->depth + 1 : 0;
	return map_put(&tree->by_hash, hash, node) < 0 ? NULL : node;
}

static int by_weight(const void *left, const void *right)
{
	const struct tally *a = &(*(struct call_node *const *)left)->tally,
			   *b = &(*(struct call_node *const *)right)->tally;

	return compare_values(b->total, a->total) ?: compare_values(b->count, a->count);
}

int call_tree_link(struct call_tree *tree)
{
	array_for_each(node, &tree->nodes)
		if ((*node)->parent)
			TRY(array_append(&(*node)->parent->children, *node));
	array_for_each(node, &tree->nodes)
		array_sort(&(*node)->children, by_weight);
	return 0;
}

void call_tree_free(struct call_tree *tree)
{
	array_for_each(node, &tree->nodes) {
		array_free(&(*node)->children);
		free(*node);
	}
	array_free(&tree->nodes);
	map_free(&tree->by_hash, NULL);
}
