// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * trace_printk(): the record holds a format's address and packed arguments, so each format gets a
 * plan.
 */
#include "base/span.h"
#include "plugins.h"

enum {
	IP,
	FMT,
	BUF
};

/* In a note. */
enum {
	PLAN,
	STRING
};

static void release_plan(void *plan)
{
	render_plan_free(plan);
}

static bool bind(struct renderer *renderer)
{
	renderer->data = allocate(1, sizeof(struct map));
	return renderer->data;
}

static void release(void *plans)
{
	map_free(plans, release_plan);
	free(plans);
}

static void prepare(struct renderer *renderer, struct turn *turn)
{
	uint64_t address = field_unsigned(renderer->fields[FMT], turn->event->data);
	struct render_plan *plan = map_get(renderer->data, address);

	if (unlikely(!plan)) {
		const struct printk_string *string =
			printk_string_at(catalog_printk(renderer->catalog), address);

		turn->note->pointers[STRING] = string;
		plan = string ? render_plan_compile_packed(renderer->catalog, string->text) : NULL;
		if (plan && map_put(renderer->data, address, plan) < 0)
			render_plan_free(take(plan));
	}
	turn->note->pointers[PLAN] = plan;
}

static void render(const struct renderer *renderer, struct span record, const struct note *note,
		   struct canvas *canvas)
{
	const struct printk_string *string = note->pointers[STRING];
	const struct field *const *fields = renderer->fields;

	canvas_add_function(canvas, renderer->catalog->symbols, field_unsigned(fields[IP], record),
			    false);
	buffer_add_text(&canvas->out, ": ");
	if (note->pointers[PLAN])
		render_plan_run(note->pointers[PLAN], span_from(record, fields[BUF]->offset),
				canvas);
	else if (string)
		buffer_add_text(&canvas->out, string->text);
	else
		buffer_printf(&canvas->out, "(NO FORMAT FOUND at %" PRIx64 ")",
			      field_unsigned(fields[FMT], record));
}

const struct plugin printk_plugin = {
	.name = "printk",
	.is_essential = true,
	.handlers = (const struct handler[]){ { "ftrace",
						"bprint",
						{ "ip", "fmt", "buf" },
						3,
						bind,
						release,
						prepare,
						render },
					      {} },
};
