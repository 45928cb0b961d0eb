// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/catalog.h"

static void report_damage(struct catalog *catalog, const char *system)
{
	enum section_id id =
		streq(system, "ftrace") ? SECTION_FTRACE_EVENTS : SECTION_EVENT_FORMATS;

	trace_file_damage(catalog->file, catalog->file->sections[id].offset, "%s", error_message());
}

static int add_format(const char *system, struct span format, void *context)
{
	struct catalog *catalog = context;
	struct event_type type;

	if (catalog->types.count > UINT16_MAX)
		return fail(EFBIG, "there are more event formats than event ids");
	if (event_type_init(&type, system, format) < 0) {
		report_damage(catalog, system);
		return 0;
	}
	type.index = catalog->types.count;
	catalog->id_count = MAX(catalog->id_count, type.id + 1U);
	if (array_append(&catalog->types, type) == 0)
		return 0;
	event_type_free(&type);
	return fail_no_memory();
}

static int index_types(struct catalog *catalog)
{
	/* Records of the types that were read can still be shown. */
	if (trace_file_formats(catalog->file, add_format, catalog) < 0)
		report_damage(catalog, "");
	catalog->by_id = allocate(catalog->id_count + 1, sizeof(struct event_type *));
	if (!catalog->by_id)
		return error_code();
	array_for_each(type, &catalog->types)
		catalog->by_id[type->id] = type;
	return 0;
}

struct catalog *catalog_open(struct trace_file *file, struct symbols *symbols)
{
	struct catalog *catalog = allocate(1, sizeof(*catalog));

	if (!catalog)
		return NULL;
	catalog->file = file;
	catalog->big_endian = file->header.big_endian;
	catalog->long_size = file->layout.long_size;
	catalog->owns_symbols = !symbols;
	catalog->symbols = symbols ?: symbols_open(file);
	if (catalog->symbols && index_types(catalog) == 0 && trace_file_check_memory(file) == 0)
		return catalog;
	catalog_close(catalog);
	return NULL;
}

void catalog_close(struct catalog *catalog)
{
	if (!catalog)
		return;
	array_for_each(type, &catalog->types)
		event_type_free(type);
	array_free(&catalog->types);
	free(catalog->by_id);
	if (catalog->owns_symbols)
		symbols_close(catalog->symbols);
	task_names_free(&catalog->task_names);
	printk_strings_free(&catalog->printk);
	free(catalog);
}

static void find_task_fields(struct event_type *type)
{
	static const struct {
		const char *event, *pid, *comm;
	} places[] = {
		{ "sched_switch", "prev_pid", "prev_comm" },
		{ "sched_switch", "next_pid", "next_comm" },
		{ "sched_waking", "pid", "comm" },
		{ "sched_wakeup", "pid", "comm" },
		{ "sched_wakeup_new", "pid", "comm" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(places) && streq(type->system, "sched"); i++) {
		if (streq(type->name, places[i].event))
			type->tasks[type->task_count++] = (struct task_fields){
				.pid = event_type_field(type, places[i].pid),
				.comm = event_type_field(type, places[i].comm),
			};
	}
}

const struct event_type *catalog_type_at(struct catalog *catalog, size_t index)
{
	struct event_type *type = &catalog->types.items[index];

	if (type->parsed)
		return type;
	if (event_type_parse(type, catalog->long_size, catalog->big_endian) < 0) {
		error_prefix("the format of %s:%s", type->system, type->name);
		report_damage(catalog, type->system);
	}
	find_task_fields(type);
	return type;
}

const struct event_type *catalog_find(struct catalog *catalog, const char *system, const char *name)
{
	array_for_each(type, &catalog->types) {
		if (streq(type->name, name) && (!system || streq(type->system, system)))
			return catalog_type_at(catalog, type->index);
	}
	return NULL;
}

struct symbols *catalog_symbols(struct catalog *catalog)
{
	return catalog->symbols;
}

struct task_names *catalog_task_names(struct catalog *catalog)
{
	if (unlikely(!catalog->has_task_names)) {
		if (task_names_load(&catalog->task_names,
				    trace_file_text(catalog->file, SECTION_CMDLINES)) < 0)
			catalog->file->out_of_memory = true;
		catalog->has_task_names = true;
	}
	return &catalog->task_names;
}

const struct printk_strings *catalog_printk(struct catalog *catalog)
{
	if (!catalog->has_printk &&
	    printk_strings_load(&catalog->printk, trace_file_text(catalog->file, SECTION_PRINTK)) <
		    0) {
		catalog->file->out_of_memory = true;
		printk_strings_free(&catalog->printk);
	}
	catalog->has_printk = true;
	return &catalog->printk;
}
