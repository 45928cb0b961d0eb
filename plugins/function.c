// SPDX-License-Identifier: LGPL-2.1-or-later
/* The function tracer: each function indented under its caller. */
#include "arguments.h"
#include "plugins.h"
#include "render/time_column.h"

#define DEPTH_LIMIT 1024

enum {
	IP,
	PARENT_IP,
	ARGS,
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
	uint64_t names[DEPTH_LIMIT + 1]; /* the one past the deepest ends a search */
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
	size_t level = 0;

	stack->names[stack->depth] = name;
	while (stack->names[level] != name)
		level++;
	if (level < stack->depth)
		return level;
	put(stack, 0, name);
	return 0;
}

static void prepare(struct renderer *renderer, struct turn *turn)
{
	struct symbols *symbols = renderer->catalog->symbols;
	struct span record = turn->event->data;
	uint64_t ip = field_unsigned(renderer->fields[IP], record);
	const struct place *place = canvas_place(
		turn->canvas, symbols, field_unsigned(renderer->fields[PARENT_IP], record));
	bool indents = place->symbol && renderer->settings->indent;

	arguments_prepare(renderer, renderer->fields[ARGS], record);
	turn->note->pointers[PARENT_IP] = place->symbol;
	if (indents)
		turn->note->level = level_of(turn->state, place->name_hash);
	place = canvas_place(turn->canvas, symbols, ip);
	turn->note->pointers[IP] = place->symbol;
	if (indents && place->symbol)
		put(turn->state, turn->note->level + 1, place->name_hash);
}

ALWAYS_INLINE void add_function(struct buffer *out, const struct renderer *renderer,
				struct span record, const struct note *note, size_t which)
{
	const struct symbol *symbol = note->pointers[which];

	if (likely(symbol && !renderer->settings->offset))
		add_symbol(out, symbol);
	else if (symbol)
		add_symbol_with_offset(out, symbol,
				       field_unsigned(renderer->fields[which], record));
	else
		add_0x(out, field_unsigned(renderer->fields[which], record));
}

static void render(const struct renderer *renderer, struct span record, const struct note *note,
		   struct canvas *canvas)
{
	add_spaces(&canvas->out, 3 * (size_t)note->level);
	add_function(&canvas->out, renderer, record, note, IP);
	if (unlikely(renderer->fields[ARGS] && record.size > renderer->fields[ARGS]->offset)) {
		buffer_add_char(&canvas->out, '(');
		arguments_add(&canvas->out, renderer->catalog, note->pointers[IP],
			      field_bytes(renderer->fields[ARGS], record));
		buffer_add_char(&canvas->out, ')');
	}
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
	const struct record *latest = turn->event->record;

	render(renderer, record, turn->note, turn->canvas);
	buffer_printf(out, " (count: %" PRIu64 "  last_ts: ",
		      field_unsigned(renderer->fields[COUNT], record));
	add_time(out, latest->ts - before, latest->stream->track->in_ns,
		 renderer->settings->nanoseconds);
	buffer_add_char(out, ')');
}

const struct plugin function_plugin = {
	.name = "function",
	.replaces = "plugin_function.so",
	.state_size = sizeof(struct call_stack),
	.handlers = (const struct handler[]){ { "ftrace",
						"function",
						{ "ip", "parent_ip", "args" },
						2,
						.prepare = prepare,
						.render = render },
					      { "ftrace",
						"func_repeats",
						{ "ip", "parent_ip", "args", "count",
						  "top_delta_ts", "bottom_delta_ts" },
						2,
						.prepare = prepare,
						.describe = describe_repeats },
					      {} },
};
