// SPDX-License-Identifier: LGPL-2.1-or-later
/* Chains of calls that begin alike, merged, with a tally for each frame. */
#pragma once

#include "analyze/histogram.h"
#include "analyze/intern.h"

struct call_node {
	struct call_node *parent;
	uint64_t frame; /* whatever the user tells frames apart by */
	struct call_node *same_hash;
	struct call_node *last_child; /* the one that was asked for last: loops ask again */
	uint32_t depth;		      /* 0 for a root */
	bool marked;		      /* the user's */
	struct tally tally;
	ARRAY(struct call_node *) children; /* filled in by call_tree_link() */
};

/* All zeroes is an empty one. It may have many roots, which are the nodes without a parent. */
struct call_tree {
	struct map by_hash;
	ARRAY(struct call_node *) nodes;
};

struct call_node *call_tree_add(struct call_tree *tree, struct call_node *parent, uint64_t frame);

static inline uint64_t call_hash(const struct call_node *parent, uint64_t frame)
{
	return hash_step(0, (uintptr_t)parent) + frame;
}

/* The child of @parent, or the root if that is NULL, for @frame. It is made if there is none. */
static inline struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent,
						uint64_t frame)
{
	if (parent && parent->last_child && parent->last_child->frame == frame)
		return parent->last_child;
	struct call_node *node = map_get(&tree->by_hash, call_hash(parent, frame));

	while (node && (node->parent != parent || node->frame != frame))
		node = node->same_hash;
	if (parent)
		parent->last_child = node;
	return likely(node) ? node : call_tree_add(tree, parent, frame);
}

/* Lists each node's children: most total first, then most counted. */
int call_tree_link(struct call_tree *tree);

void call_tree_free(struct call_tree *tree);
