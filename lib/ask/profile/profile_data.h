// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a profile gathers, between the file that fills it in and the one that prints it. */
#pragma once

#include "analyze/call_tree.h"
#include "analyze/pairing.h"
#include "ask/profile/profile.h"

/* In the order in which they are printed. */
enum owner_kind {
	OWNER_GLOBAL,
	OWNER_CPU,
	OWNER_TASK
};

struct profile_owner {
	enum owner_kind kind;
	int32_t number; /* a pid or a CPU */
	char comm[TASK_COMM_SIZE];
	bool asleep;
	struct profile_section *section; /* where it is printed */
};

/* How the value of a line is shown. The first two also come first among a task's lines. */
enum value_style {
	STYLE_STATE,
	STYLE_WAKEUP,
	STYLE_HEX,
	STYLE_DECIMAL,
	STYLE_FUNCTION,
	STYLE_SOFTIRQ
};

struct profile_line {
	const struct profile_owner *owner;
	const struct event_type *type;
	uint64_t value;
	struct catalog *catalog;
	enum value_style style;
	bool timed;
	struct tally tally;
	struct profile_stack *stacks;
};

struct profile_stack {
	const struct interned *stack;
	struct tally tally;
	struct profile_stack *next;
};

/* What the last event on a stream made, since a stack trace that follows is about that. */
struct awaiting_stack {
	struct pair_key key; /* of a start, if ->line is timed */
	struct profile_line *line;
};

/* That of one machine. */
struct machine_profile {
	struct analysis *analysis;
	const struct profile_options *options;
	struct pairing pairing;
	struct map owners;
	struct intern_table lines, stacks;
	ARRAY(struct profile_rule *) rules;
	struct map awaiting_stacks;		  /* by stream */
	struct awaiting_stack *made, made_before; /* those of the present event's stream */
};

/* Appends its text. */
MUST_CHECK int machine_profile_print(struct machine_profile *profile, struct buffer *out);
