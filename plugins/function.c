// SPDX-License-Identifier: LGPL-2.1-or-later
/* The function tracer: each function indented under its caller. */
#include "plugin.h"

#define DEPTH_LIMIT 1024

enum {
	IP,
	PARENT_IP,
	COUNT,
	TOP_DELTA,
	BOTTOM_DELTA
};

/*
 * Returns are not traced, so depth is a guess: the level at which the caller was last seen. Deeper
 * levels are left standing, as libtraceevent's plugin leaves them.
 */
struct call_stack {
	size_t depth;
	uint64_t names[DEPTH_LIMIT];
};

static void put(struct call_stack *stack, size_t level, uint64_t name)
{
	if (level == DEPTH_LIMIT)
		return;
	stack->names[level] = name;
	stack->depth = MAX(stack->depth, level + 1);
}

static size_t level_of(struct call_stack *stack, uint64_t name)
{
	for (size_t level = 0; level < stack->depth; level++) {
		if (stack->names[level] == name)
			return level;
	}
	put(stack, 0, name);
	return 0;
}

static void prepare(struct renderer *renderer, struct turn *turn)
{
	struct symbols *symbols = renderer->catalog->symbols;
	struct span record = turn->event->data;
	struct place parent = *canvas_place(turn->canvas, symbols,
					    field_unsigned(renderer->fields[PARENT_IP], record));
	const struct place *child =
		canvas_place(turn->canvas, symbols, field_unsigned(renderer->fields[IP], record));

	turn->note->pointers[IP] = child->symbol;
	turn->note->pointers[PARENT_IP] = parent.symbol;
	if (!parent.symbol || !renderer->settings->indent)
		return;
	turn->note->level = level_of(turn->state, parent.name_hash);
	if (child->symbol)
		put(turn->state, turn->note->level + 1, child->name_hash);
}

void add_function_name(struct buffer *out, const struct renderer *renderer,
		       const struct symbol *symbol, uint64_t address)
{
	add_symbol(out, symbol);
	if (unlikely(renderer->settings->offset))
		buffer_printf(out, "+0x%x ", (unsigned)(address - symbol->address));
}

static void add_function(struct buffer *out, const struct renderer *renderer, struct span record,
			 const struct note *note, size_t which)
{
	uint64_t address = field_unsigned(renderer->fields[which], record);

	if (likely(note->pointers[which]))
		add_function_name(out, renderer, note->pointers[which], address);
	else
		add_0x(out, address);
}

static void render(const struct renderer *renderer, struct span record, const struct note *note,
		   struct canvas *canvas)
{
	add_spaces(&canvas->out, 3 * (size_t)note->level);
	add_function(&canvas->out, renderer, record, note, IP);
	if (renderer->settings->parent) {
		buffer_add_text(&canvas->out, " <-- ");
		add_function(&canvas->out, renderer, record, note, PARENT_IP);
	}
}

static void describe_repeats(struct renderer *renderer, struct turn *turn)
{
	struct span record = turn->event->data;
	struct buffer *out = &turn->canvas->out;
	uint64_t before = field_unsigned(renderer->fields[TOP_DELTA], record) << 32 |
			  field_unsigned(renderer->fields[BOTTOM_DELTA], record);
	uint64_t last_us = (turn->event->record->ts - before + NS_PER_US / 2) / NS_PER_US;

	render(renderer, record, turn->note, turn->canvas);
	buffer_printf(out, " (count: %" PRIu64 "  last_ts: %5" PRIu64 ".%06" PRIu64 ")",
		      field_unsigned(renderer->fields[COUNT], record), last_us / 1000000,
		      last_us % 1000000);
}

const struct plugin function_plugin = {
	.name = "function",
	.replaces = "plugin_function.so",
	.state_size = sizeof(struct call_stack),
	.handlers = (const struct handler[]){ { "ftrace",
						"function",
						{ "ip", "parent_ip" },
						2,
						.prepare = prepare,
						.render = render },
					      { "ftrace",
						"func_repeats",
						{ "ip", "parent_ip", "count", "top_delta_ts",
						  "bottom_delta_ts" },
						5,
						.prepare = prepare,
						.describe = describe_repeats },
					      {} },
};
