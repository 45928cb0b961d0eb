// SPDX-License-Identifier: LGPL-2.1-or-later
#include "render/traceevent.h"

#include <dlfcn.h>
#include <event-parse.h>
#include <pthread.h>

#include "base/log.h"
#include "base/span.h"
#include "render/traceevent_format.h"

/*
 * libtraceevent trusts offsets. None reaches past this: a field's end, plus a __data_loc's two
 * halves.
 */
#define PADDED_SIZE (4U << 16)
#define PROBE_ID (UINT16_MAX + 1)

struct traceevent {
	struct catalog *catalog;
	struct tep_handle *tep;
	struct tep_plugin_list *plugins;
	struct trace_seq text;
	uint8_t *padded; /* a record, then zeroes; made on first use */
	size_t padded_used;
	struct buffer functions; /* the calls that are known to parse */
};

/* Its parser and its plugins keep state for the whole process. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	const struct symbol *symbol = symbols_find(context, *address);

	if (!symbol)
		return NULL;
	*address = symbol->address;
	*module = (char *)symbol_module(symbol);
	return (char *)symbol->name;
}

static void choose_plugins(struct tep_handle *tep, enum plugin_choice plugins)
{
	const char *home = getenv("HOME");
	AUTO_FREE char *folder = home ? string_format("%s/.trace-cmd/plugins", home) : NULL;

	if (plugins != PLUGINS_ALL)
		tep_set_flag(tep, plugins == PLUGINS_NONE ? TEP_DISABLE_PLUGINS
							  : TEP_DISABLE_SYS_PLUGINS);
	if (folder)
		tep_add_plugin_path(tep, folder, TEP_PLUGIN_LAST);
}

static void log_plugins(struct traceevent *traceevent)
{
	AUTO_BUFFER paths = {};

	traceevent_list_plugins(traceevent, &paths);
	for (struct span rest = span_of_string(buffer_text(&paths)); rest.size;) {
		struct span path = span_split(&rest, '\n');

		log_info("loaded the plugin %.*s", (int)path.size, path.data);
	}
}

struct traceevent *traceevent_open(struct catalog *catalog, enum plugin_choice plugins)
{
	struct traceevent *traceevent = allocate(1, sizeof(*traceevent));
	struct tep_handle *tep = traceevent ? tep_alloc() : NULL;

	if (!tep) {
		free(traceevent);
		error_set(ENOMEM, "out of memory");
		return NULL;
	}
	*traceevent = (struct traceevent){ .catalog = catalog, .tep = tep };
	trace_seq_init(&traceevent->text);
	if (catalog) {
		tep_set_long_size(tep, catalog->long_size);
		tep_set_file_bigendian(tep,
				       catalog->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
		tep_set_cpus(tep, (int)catalog->file->header.cpu_count);
		tep_set_function_resolver(tep, resolve_function, catalog_symbols(catalog));
	}
	choose_plugins(tep, plugins);
	pthread_mutex_lock(&library_lock);
	tep_set_loglevel(TEP_LOG_NONE); /* it would print to stderr by itself */
	traceevent->plugins = tep_load_plugins(tep);
	pthread_mutex_unlock(&library_lock);
	log_plugins(traceevent);
	return traceevent;
}

void traceevent_close(struct traceevent *traceevent)
{
	if (!traceevent)
		return;
	pthread_mutex_lock(&library_lock);
	tep_unload_plugins(traceevent->plugins, traceevent->tep);
	pthread_mutex_unlock(&library_lock);
	tep_free(traceevent->tep);
	trace_seq_destroy(&traceevent->text);
	free(traceevent->padded);
	buffer_free(&traceevent->functions);
	free(traceevent);
}

static void note_plugin(struct tep_handle *tep, const char *folder, const char *name, void *found)
{
	*(bool *)found = true;
}

bool traceevent_set_option(const char *name, const char *value)
{
	struct tep_handle *tep = tep_alloc();
	bool has_local_plugins = false;

	if (!tep)
		return false;
	choose_plugins(tep, PLUGINS_LOCAL);
	tep_load_plugins_hook(tep, ".so", note_plugin, &has_local_plugins);
	tep_free(tep);
	pthread_mutex_lock(&library_lock);
	tep_plugin_add_option(name, value);
	pthread_mutex_unlock(&library_lock);
	return has_local_plugins;
}

/* Up to a NUL, as trace-cmd prints it: one of the kvm plugin's handlers ends with one. */
static void move_text(struct traceevent *traceevent, struct buffer *out)
{
	if (traceevent->text.state == TRACE_SEQ__GOOD)
		buffer_add(out, traceevent->text.buffer,
			   strnlen(traceevent->text.buffer, traceevent->text.len));
	trace_seq_reset(&traceevent->text);
}

void traceevent_list_plugins(struct traceevent *traceevent, struct buffer *out)
{
	tep_print_plugins(&traceevent->text, "", "\n", traceevent->plugins);
	move_text(traceevent, out);
}

static struct tep_event *parse(struct traceevent *traceevent, const char *system,
			       const struct buffer *text)
{
	struct tep_event *event = NULL;

	if (text->failed) {
		traceevent->catalog->file->out_of_memory = true;
		return NULL;
	}
	pthread_mutex_lock(&library_lock);
	errno = 0;
	int failure = tep_parse_format(traceevent->tep, &event, (const char *)text->data,
				       text->size, system);

	/* The library gives one answer for a bad format and for a failed allocation. */
	if (errno == ENOMEM && (failure || !event || event->flags & TEP_EVENT_FL_FAILED))
		traceevent->catalog->file->out_of_memory = true;
	pthread_mutex_unlock(&library_lock);
	return failure ? NULL : event;
}

/* There is no way to ask but to try a call. */
static bool has_function(void *context, struct span name, size_t argument_count)
{
	struct traceevent *traceevent = context;
	AUTO_BUFFER text = {};

	traceevent_declare_fields(&(struct event_type){ .name = (char *)"probe" }, PROBE_ID, &text);
	size_t declared = text.size;

	buffer_printf(&text, "\"\", %.*s(0", (int)MIN(name.size, NAME_MAX), name.data);
	while (--argument_count)
		buffer_add_text(&text, ",0");
	buffer_add_char(&text, ')');
	const char *call = text.failed ? "" : buffer_text(&text) + declared;

	if (call[0] && strstr(buffer_text(&traceevent->functions), call))
		return true;
	const struct tep_event *event = parse(traceevent, "probe", &text);

	if (!event || event->flags & TEP_EVENT_FL_FAILED)
		return false;
	buffer_add_text(&traceevent->functions, call);
	return true;
}

struct function_finder traceevent_functions(struct traceevent *traceevent)
{
	return (struct function_finder){ .has = has_function, .context = traceevent };
}

bool traceevent_parse(struct traceevent *traceevent, const struct event_type *type,
		      const struct render_plan *plan, struct tep_event **event)
{
	AUTO_BUFFER text = {};

	traceevent_declare_fields(type, type->id, &text);
	size_t declared = text.size;
	bool has_format = plan && traceevent_write_format(plan, &text);

	if (!has_format) {
		text.size = declared;
		buffer_add_text(&text, "\"\"");
	}
	*event = parse(traceevent, type->system, &text);
	return has_format && *event && !((*event)->flags & TEP_EVENT_FL_FAILED);
}

int traceevent_check_support(void)
{
	return 0;
}

const char *traceevent_handler_file(const struct tep_event *event)
{
	Dl_info info;

	if (!event || !event->handler)
		return NULL;
	return dladdr((void *)event->handler, &info) && info.dli_fname ? base_name(info.dli_fname)
								       : "";
}

/* Most traces never get here, so these tables are copied only when one does. */
static void share_tables(struct traceevent *traceevent)
{
	map_for_each(slot, &catalog_task_names(traceevent->catalog)->by_pid)
		tep_register_comm(traceevent->tep, slot->value, (int)slot->key);
	array_for_each(string, &catalog_printk(traceevent->catalog)->all) {
		AUTO_FREE char *listed = string_format("\"%s\\n\"", string->text);

		if (listed)
			tep_register_print_string(traceevent->tep, listed, string->address);
	}
}

static bool make_record(struct traceevent *traceevent, const struct event *event,
			struct tep_record *record)
{
	size_t size = MIN(event->data.size, PADDED_SIZE / 4);

	if (!traceevent->padded) {
		traceevent->padded = allocate(1, PADDED_SIZE);
		if (!traceevent->padded)
			return false;
		share_tables(traceevent);
	}
	memset(traceevent->padded, 0, traceevent->padded_used);
	traceevent->padded_used = size;
	*record = (struct tep_record){ .ts = event->record->ts,
				       .missed_events = event->record->lost,
				       .record_size = (int)size,
				       .size = (int)size,
				       .data = memcpy(traceevent->padded, event->data.data, size),
				       .cpu = (int)event->record->stream->cpu };
	return true;
}

bool traceevent_run_handler(struct traceevent *traceevent, struct tep_event *parsed,
			    const struct event *event, struct buffer *out)
{
	struct tep_record record;

	if (!make_record(traceevent, event, &record))
		return true;
	pthread_mutex_lock(&library_lock);
	bool wants_format = parsed->handler(&traceevent->text, &record, parsed, parsed->context);

	pthread_mutex_unlock(&library_lock);
	move_text(traceevent, out);
	return wants_format;
}

void traceevent_run_format(struct traceevent *traceevent, struct tep_event *parsed,
			   const struct event *event, struct buffer *out)
{
	struct tep_record record;

	if (!make_record(traceevent, event, &record))
		return;
	parsed->flags |= TEP_EVENT_FL_NOHANDLE;
	pthread_mutex_lock(&library_lock);
	tep_print_event(traceevent->tep, &traceevent->text, &record, "%s", TEP_PRINT_INFO);
	pthread_mutex_unlock(&library_lock);
	move_text(traceevent, out);
}
