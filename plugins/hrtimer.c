// SPDX-License-Identifier: LGPL-2.1-or-later
/* High-resolution timers, with the function that each will call. */
#include "plugins.h"

enum {
	HRTIMER,
	FUNCTION,
	NOW,
	EXPIRES = NOW,
	SOFTEXPIRES
};

static void add_timer(const struct renderer *renderer, struct span record, struct buffer *out)
{
	buffer_add_text(out, "hrtimer=");
	add_0x(out, field_unsigned(renderer->fields[HRTIMER], record));
}

static void add_number(struct buffer *out, const char *label, const struct field *field,
		       struct span record)
{
	buffer_add_text(out, label);
	buffer_add_decimal(out, field_unsigned(field, record));
}

static void add_function(const struct renderer *renderer, struct span record, struct canvas *canvas)
{
	uint64_t address = field_unsigned(renderer->fields[FUNCTION], record);
	const struct symbol *symbol =
		canvas_place(canvas, renderer->catalog->symbols, address)->symbol;

	buffer_add_text(&canvas->out, " function=");
	if (!symbol) {
		buffer_printf(&canvas->out, "0x%08" PRIx64, address);
		return;
	}
	add_symbol(&canvas->out, symbol);
	buffer_add_char(&canvas->out, '/');
	add_0x(&canvas->out,
	       symbol->address - address); /* this way round, as libtraceevent has it */
}

static void render_start(const struct renderer *renderer, struct span record,
			 const struct note *note, struct canvas *canvas)
{
	add_timer(renderer, record, &canvas->out);
	add_function(renderer, record, canvas);
	add_number(&canvas->out, " expires=", renderer->fields[EXPIRES], record);
	add_number(&canvas->out, " softexpires=", renderer->fields[SOFTEXPIRES], record);
}

static void render_expiry(const struct renderer *renderer, struct span record,
			  const struct note *note, struct canvas *canvas)
{
	add_timer(renderer, record, &canvas->out);
	add_number(&canvas->out, " now=", renderer->fields[NOW], record);
	add_function(renderer, record, canvas);
}

const struct plugin hrtimer_plugin = {
	.name = "hrtimer",
	.replaces = "plugin_hrtimer.so",
	.handlers = (const struct handler[]){ { "timer",
						"hrtimer_start",
						{ "hrtimer", "function", "expires", "softexpires" },
						4,
						.render = render_start },
					      { "timer",
						"hrtimer_expire_entry",
						{ "hrtimer", "function", "now" },
						3,
						.render = render_expiry },
					      {} },
};
