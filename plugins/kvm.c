// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Adds the guest's function to libtraceevent's KVM events, when the guest's trace is read as well.
 */
#include "base/cursor.h"
#include "base/span.h"
#include "plugins.h"

#define INSTRUCTION_LIMIT 15

enum {
	RIP,
	LENGTH
};

static struct symbols *symbols_of_trace(const struct scan *scan, uint64_t trace_id)
{
	array_for_each(source, &scan->timeline->sources) {
		if (trace_id && source->trace_id == trace_id)
			return catalog_symbols(source->catalog);
	}
	return NULL;
}

/* Those of the guest for which the event's task runs a virtual CPU, or NULL. */
static struct symbols *guest_symbols(const struct scan *scan, const struct event *event)
{
	array_for_each(option, &event->catalog->file->header.options.all) {
		if (option->id != OPTION_GUEST)
			continue;
		struct cursor cursor = cursor_over(option_span(option), event->catalog->big_endian);

		cursor_string(&cursor);
		uint64_t trace_id = cursor_uint(&cursor, 8);

		for (uint32_t left = cursor_count(&cursor, 8); left; left--) {
			cursor_uint(&cursor, 4);
			if ((int32_t)cursor_uint(&cursor, 4) == event->pid)
				return symbols_of_trace(scan, trace_id);
		}
	}
	return NULL;
}

/* Its plugin asks the program for this through a weak symbol, which a library should not export. */
static void insert_function(struct canvas *canvas, size_t start, const struct symbol *symbol,
			    uint64_t rip)
{
	struct buffer *out = &canvas->out, *rest = &canvas->scratch;
	char hex[DIGITS_ROOM];
	size_t length = (char *)put_hex((uint8_t *)hex, rip) - hex;
	const uint8_t *found = memmem(out->data + start, out->size - start, hex, length);

	if (!found)
		return;
	size_t end = found + length - out->data;

	rest->size = 0;
	add_span(rest, span_from(buffer_span(out), end));
	out->size = end;
	buffer_add_char(out, ' ');
	add_symbol(out, symbol);
	if (rip != symbol->address)
		buffer_printf(out, "+0x%" PRIx64, rip - symbol->address);
	add_span(out, buffer_span(rest));
}

static void describe(struct renderer *renderer, struct turn *turn)
{
	uint64_t rip = field_unsigned(renderer->fields[RIP], turn->event->data);
	uint64_t length = field_unsigned(renderer->fields[LENGTH], turn->event->data);
	size_t start = turn->canvas->out.size;

	/* Its kvm_emulate_insn handler overruns a buffer on any other length. */
	if (renderer->fields[LENGTH] && (length < 1 || length > INSTRUCTION_LIMIT)) {
		render_plan_run(renderer->plan, turn->event->data, turn->canvas);
		return;
	}
	renderer_describe_by_traceevent(renderer, turn);
	struct symbols *symbols = guest_symbols(turn->scan, turn->event);
	const struct symbol *symbol =
		symbols ? canvas_place(turn->canvas, symbols, rip)->symbol : NULL;

	if (symbol && renderer->has_traceevent_handler && turn->canvas->out.size > start)
		insert_function(turn->canvas, start, symbol, rip);
}

const struct plugin kvm_plugin = {
	.name = "kvm",
	.replaces = "plugin_kvm.so",
	.wraps = true,
	.handlers =
		(const struct handler[]){
			{ "kvm", "kvm_entry", { "rip" }, 1, .describe = describe },
			{ "kvm", "kvm_exit", { "guest_rip" }, 1, .describe = describe },
			{ "kvm", "kvm_nested_vmexit", { "rip" }, 1, .describe = describe },
			{ "kvm", "kvm_emulate_insn", { "rip", "len" }, 2, .describe = describe },
			{} },
};
