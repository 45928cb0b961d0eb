// SPDX-License-Identifier: LGPL-2.1-or-later
/* Kernel stack traces, a caller a line. */
#include "base/span.h"
#include "plugins.h"

enum {
	CALLER
};

/* The record's size bounds the stack, whatever length its format gives the array. */
static void render(const struct renderer *renderer, struct span record, const struct note *note,
		   struct canvas *canvas)
{
	const struct catalog *catalog = renderer->catalog;
	struct span callers = span_from(record, renderer->fields[CALLER]->offset);
	struct buffer *out = &canvas->out;

	buffer_add_text(out, "<stack trace >");
	for (size_t at = 0; at + catalog->long_size <= callers.size; at += catalog->long_size) {
		uint64_t address =
			load_uint(callers.data + at, catalog->long_size, catalog->big_endian);

		if ((uint32_t)address == UINT32_MAX)
			break;
		const struct symbol *symbol =
			canvas_place(canvas, catalog->symbols, address)->symbol;

		buffer_add_text(out, "\n=> ");
		if (symbol && renderer->settings->offset)
			add_symbol_with_offset(out, symbol, address);
		else if (symbol)
			add_symbol(out, symbol);
		if (symbol)
			buffer_add_text(out, " (");
		buffer_add_hex(out, address);
		if (symbol)
			buffer_add_char(out, ')');
	}
}

const struct plugin stacks_plugin = {
	.name = "stacks",
	.replaces = "plugin_function.so",
	.handlers =
		(const struct handler[]){
			{ "ftrace", "kernel_stack", { "caller" }, 1, .render = render }, {} },
};
