// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * An event format, a NUL and a record: through the parser, the plans, the plugins and
 * libtraceevent.
 */
#include "base/span.h"
#include "fuzz.h"
#include "render/traceevent.h"
#include "text/renderer.h"

static void render(struct catalog *catalog, struct span bytes, const struct print_options *options)
{
	struct source source = { .file = catalog->file };
	struct track track = { .source = &source };
	struct record record = { .data = bytes.data,
				 .size = bytes.size,
				 .stream = &(struct stream){ .track = &track } };
	struct event event = { &record, bytes, catalog_type_at(catalog, 0), catalog };
	static struct canvas canvas;
	struct turn turn = { &event, .canvas = &canvas, .note = &(struct note){} };
	struct renderer_set set;
	struct renderer *renderer = NULL;

	memset(canvas.places, 0, sizeof(canvas.places));
	canvas.out.size = 0;
	if (renderer_set_init(&set, catalog, options, &(struct plugin_settings){}) == 0)
		renderer = renderer_for(&set, event.type);
	if (renderer && renderer->in_order)
		renderer_describe(renderer, &turn);
	else if (renderer)
		renderer->render(renderer, bytes, turn.note, &canvas);
	/* The same text as trace_printk()'s format, with the record as its arguments. */
	AUTO_FREE char *format = span_copy(event.type->print_format);
	struct render_plan *packed = render_plan_compile_packed(catalog, format);

	if (packed)
		render_plan_run(packed, bytes, &canvas);
	render_plan_free(packed);
	renderer_set_free(&set);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct traceevent *keeps_plugins_loaded;
	struct span record = { data, size };
	struct span format = span_split(&record, 0);
	struct trace_file file = { .path = (char *)"input",
				   .layout.long_size = size % 3 ? 8 : 4,
				   .header.big_endian = size % 5 == 0 };
	struct catalog *catalog = catalog_open(&file, NULL);
	struct event_type type;

	if (!keeps_plugins_loaded)
		keeps_plugins_loaded = traceevent_open(NULL, PLUGINS_ALL);
	if (record.size >= 4 &&
	    event_type_init(&type, size % 7 ? "sched" : "ftrace", format) == 0) {
		if (array_append(&catalog->types, type) < 0)
			abort();
		render(catalog, record,
		       &(struct print_options){ .by_libtraceevent = size % 2,
						.raw = size % 4 == 2 });
	}
	catalog_close(catalog);
	for (int id = 0; id < SECTION_COUNT; id++)
		trace_file_unload(&file, id);
	return 0;
}
