// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/call_tree.h"

struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent, uint64_t frame)
{
	const uint64_t key[] = { (uintptr_t)parent, frame };
	size_t known = tree->nodes.all.count;
	struct call_node *node = intern_value(&tree->nodes, span_of_object(&key), sizeof(*node));

	if (likely(!node || tree->nodes.all.count == known))
		return node;
	node->parent = parent;
	node->frame = frame;
	return parent && array_append(&parent->children, node) < 0 ? NULL : node;
}

static int by_weight(const void *left, const void *right)
{
	const struct tally *a = &(*(struct call_node *const *)left)->tally,
			   *b = &(*(struct call_node *const *)right)->tally;

	return compare_values(b->total, a->total) ?: compare_values(b->count, a->count);
}

void call_tree_sort(struct call_tree *tree)
{
	array_for_each(entry, &tree->nodes.all) {
		struct call_node *node = (*entry)->value;

		array_sort(&node->children, by_weight);
	}
}

static void free_node(void *value)
{
	array_free(&((struct call_node *)value)->children);
	free(value);
}

void call_tree_free(struct call_tree *tree)
{
	intern_free(&tree->nodes, free_node);
}
