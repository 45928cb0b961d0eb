// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/catalog.h"

#include "base/log.h"
#include "base/span.h"
#include "file/last_boot.h"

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
	kernel_names_free(&catalog->names);
	kernel_types_close(catalog->types_of_btf);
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

static int load_printk(struct catalog *catalog)
{
	struct span text = trace_file_text(catalog->file, SECTION_PRINTK);
	AUTO_BUFFER moved = {};

	TRY(last_boot_move_section(catalog->file, &text, &moved));
	return printk_strings_load(&catalog->printk, text);
}

const struct printk_strings *catalog_printk(struct catalog *catalog)
{
	if (!catalog->has_printk && load_printk(catalog) < 0) {
		catalog->file->out_of_memory = true;
		printk_strings_free(&catalog->printk);
	}
	catalog->has_printk = true;
	return &catalog->printk;
}

static int load_btf(struct catalog *catalog)
{
	struct span btf = trace_file_body(catalog->file, SECTION_BTF);

	if (!btf.size)
		return 0;
	catalog->types_of_btf = kernel_types_open(btf);
	if (catalog->file->sections[SECTION_BTF].offset)
		trace_file_unload(catalog->file, SECTION_BTF);
	return catalog->types_of_btf ? kernel_types_index_functions(catalog->types_of_btf)
				     : error_code();
}

const struct kernel_types *catalog_kernel_types(struct catalog *catalog)
{
	int result = catalog->has_btf ? 0 : load_btf(catalog);

	catalog->has_btf = true;
	if (result == -ENOMEM)
		catalog->file->out_of_memory = true;
	else if (result < 0)
		log_warning("%s: arguments and constants have no names: %s", catalog->file->path,
			    error_message());
	return catalog->types_of_btf;
}

static int load_names(struct catalog *catalog)
{
	const struct trace_option *option =
		options_find(&catalog->file->header.instances.items->options, OPTION_NAMES);

	if (option)
		return kernel_names_decode(&catalog->names, option_span(option));
	const struct kernel_types *types = catalog_kernel_types(catalog);

	if (!types)
		return 0;
	array_for_each(type, &catalog->types)
		TRY(kernel_names_want(&catalog->names, type->format));
	return kernel_types_define(types, &catalog->names);
}

static bool find_name(struct catalog *catalog, enum name_kind kind, struct span name,
		      int64_t *value)
{
	if (!catalog->has_names && catalog->file->header.instances.count && load_names(catalog) < 0)
		catalog->file->out_of_memory = true;
	catalog->has_names = true;
	return kernel_names_find(&catalog->names, kind, name, value);
}

bool catalog_constant(struct catalog *catalog, struct span name, int64_t *value)
{
	return !kernel_names_is_variable(name) && find_name(catalog, NAME_CONSTANT, name, value);
}

struct c_type catalog_c_type(struct catalog *catalog, struct span name, bool is_struct)
{
	int64_t size;

	if (span_is(name, "REC") || span_is(name, "page") || kernel_names_is_variable(name))
		return (struct c_type){};
	if (!is_struct && find_name(catalog, NAME_SIGNED_TYPE, name, &size))
		return (struct c_type){ .size = size, .is_signed = true };
	return c_unsigned(
		find_name(catalog, is_struct ? NAME_STRUCT : NAME_UNSIGNED_TYPE, name, &size) ? size
											      : 0);
}
