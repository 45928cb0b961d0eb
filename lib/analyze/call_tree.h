// SPDX-License-Identifier: LGPL-2.1-or-later
/* Chains of calls that begin alike, merged, with a tally for each frame. */
#pragma once

#include "analyze/histogram.h"
#include "analyze/intern.h"

struct call_node {
	struct call_node *parent;
	uint64_t frame; /* whatever the user tells frames apart by */
	struct tally tally;
	bool marked; /* the user's */
	ARRAY(struct call_node *) children;
};

/* All zeroes is an empty one. It may have many roots, which are the nodes without a parent. */
struct call_tree {
	struct intern_table nodes; /* parents come before their children */
};

/* The child of @parent, or the root if that is NULL, for @frame. It is made if there is none. */
struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent, uint64_t frame);

/* Puts each node's children in order: most total first, then most counted. */
void call_tree_sort(struct call_tree *tree);

void call_tree_free(struct call_tree *tree);

/* The only child, if every chain through @node goes on to it; else NULL. */
static inline const struct call_node *call_node_sequel(const struct call_node *node)
{
	bool one = node->children.count == 1 &&
		   node->children.items[0]->tally.count == node->tally.count;

	return one ? node->children.items[0] : NULL;
}
