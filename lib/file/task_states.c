// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/task_states.h"

#include "base/span.h"

/* Takes in what follows an opening brace, if it is such as `0x02, "D"`. */
static void read_entry(struct task_states *states, struct span entry)
{
	struct span number = span_trimmed(span_split(&entry, ','));
	uint64_t bit;

	entry = span_trimmed(entry);
	if (span_skip_number(&number, span_skip(&number, "0x") ? 16 : 10, &bit) && (uint32_t)bit &&
	    span_skip(&entry, "\"") && entry.size)
		states->letters[__builtin_ctzll(bit)] = (char)entry.data[0];
}

struct task_states task_states_of(const struct event_type *sched_switch)
{
	struct span text = sched_switch->print_format;
	struct task_states states = {};

	for (span_split(&text, '{'); text.size;)
		read_entry(&states, span_split(&text, '{'));
	return states.letters[0] ? states : (struct task_states){ .letters = "SDTtXZPI" };
}

void task_states_add(struct buffer *out, const struct task_states *states, uint64_t prev_state)
{
	size_t start = out->size;

	for (const char *letter = states->letters; *letter && prev_state;
	     letter++, prev_state >>= 1) {
		if (!(prev_state & 1))
			continue;
		if (out->size > start)
			buffer_add_char(out, '|');
		buffer_add_char(out, *letter);
	}
	if (out->size == start)
		buffer_add_char(out, 'R');
}
