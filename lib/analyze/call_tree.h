// SPDX-License-Identifier: LGPL-2.1-or-later
/* Chains of calls that begin alike, merged, with a tally for each frame. */
#pragma once

#include "analyze/histogram.h"
#include "base/intern.h"

struct call_node {
	struct call_node *parent;
	uint64_t frame; /* whatever the user tells frames apart by */
	struct call_node *same_hash;
	struct call_node *last_child; /* the one that was asked for last */
	struct call_node *follower;   /* the sibling that was asked for after it, last time */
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

/* The child of @parent, or the root if that is NULL, for @frame. It is made if there is none. */
struct call_node *call_tree_find(struct call_tree *tree, struct call_node *parent, uint64_t frame);

/* The same, and quicker when calls come in the order in which they came before, as most do. */
static inline struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent,
						uint64_t frame)
{
	struct call_node *last = parent->last_child;
	struct call_node *node = last ? last->follower : NULL;

	if (unlikely(!node || node->frame != frame)) {
		node = call_tree_find(tree, parent, frame);
		if (last)
			last->follower = node;
	}
	parent->last_child = node;
	return node;
}

/* Lists each node's children: most total first, then most counted. */
MUST_CHECK int call_tree_link(struct call_tree *tree);

void call_tree_free(struct call_tree *tree);
