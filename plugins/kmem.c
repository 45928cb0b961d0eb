// SPDX-License-Identifier: LGPL-2.1-or-later
/* Allocations and frees, with the calling function before their usual text. */
#include "plugins.h"

enum {
	CALL_SITE
};

static void render(const struct renderer *renderer, struct span record, const struct note *note,
		   struct canvas *canvas)
{
	uint64_t address = field_unsigned(renderer->fields[CALL_SITE], record);
	const struct symbol *symbol =
		canvas_place(canvas, renderer->catalog->symbols, address)->symbol;
	struct buffer *out = &canvas->out;

	if (symbol) {
		buffer_add_char(out, '(');
		add_symbol(out, symbol);
		buffer_add_char(out, '+');
		add_0x(out, (uint32_t)(address - symbol->address));
		buffer_add_text(out, ") ");
	}
	render_plan_run(renderer->plan, record, canvas);
}

#define EVENT(name)                                                                                \
	{                                                                                          \
		"kmem", name, { "call_site" }, 1, .render = render                                 \
	}

const struct plugin kmem_plugin = {
	.name = "kmem",
	.replaces = "plugin_kmem.so",
	.handlers = (const struct handler[]){ EVENT("kfree"),
					      EVENT("kmalloc"),
					      EVENT("kmalloc_node"),
					      EVENT("kmem_cache_alloc"),
					      EVENT("kmem_cache_alloc_node"),
					      EVENT("kmem_cache_free"),
					      {} },
};
