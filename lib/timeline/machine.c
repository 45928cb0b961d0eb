// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/machine.h"

#include "base/span.h"
#include "file/identity.h"

const char *source_label(const struct source *source)
{
	return base_name(source->file->path);
}

int source_conversion_init(struct clock_conversion *conversion, const struct source *source,
			   enum clock_id from, uint32_t cpu, enum clock_id to)
{
	if (!source->controller)
		return clock_conversion_init(conversion, source->model, from, cpu, to);
	struct link_path path = source_link_path(source);

	return link_conversion_init(conversion, &path, from, cpu, to);
}

static const char *given_name(const struct source *source)
{
	return source->link ? source->link->name : "";
}

static bool is_same_trace(const struct source *a, const struct source *b)
{
	return a->trace_id && a->trace_id == b->trace_id;
}

static bool is_same_machine(const struct source *a, const struct source *b)
{
	if (!streq(given_name(a), given_name(b)))
		return false;
	if (a->boot_id && b->boot_id)
		return streq(a->boot_id, b->boot_id);
	return is_same_trace(a, b) ||
	       (a->file->inode == b->file->inode && a->file->device == b->file->device);
}

static bool is_same_recording(const struct source *a, const struct source *b)
{
	bool is_same = is_same_trace(a, b);

	for (int id = 0; is_same && id < SECTION_COUNT; id++)
		is_same = trace_files_share_section(a->file, b->file, id);
	return is_same;
}

/* Stock trace-cmd drops the boot id from a file that it rewrites, but keeps the trace id. */
static const char *boot_id_by_trace(const struct source *source, const struct source *all,
				    size_t count)
{
	for (size_t i = 0; !source->boot_id && i < count; i++) {
		if (all[i].boot_id && is_same_trace(source, &all[i]))
			return all[i].boot_id;
	}
	return source->boot_id;
}

static struct machine *machine_for(struct machines *machines, const struct source *source)
{
	array_for_each(machine, machines) {
		if (is_same_machine(machine->recordings.items[0], source))
			return machine;
	}
	machines->items[machines->count].index = machines->count;
	return &machines->items[machines->count++];
}

static int add_source(struct machine *machine, struct source *source)
{
	source->machine = machine;
	machine->cpu_count = MAX(machine->cpu_count, source->file->header.cpu_count);
	while (source->recording < machine->recordings.count &&
	       !is_same_recording(machine->recordings.items[source->recording], source))
		source->recording++;
	if (source->recording == machine->recordings.count)
		TRY(array_append(&machine->recordings, source));
	source->first_part = machine->recordings.items[source->recording];
	return 0;
}

static bool name_is_repeated(const struct machines *machines, const struct machine *machine)
{
	array_for_each(other, machines) {
		if (other != machine && streq(other->name, machine->name))
			return true;
	}
	return false;
}

/* The name that the user gave it stays usable, even if another machine's host name is the same. */
static bool is_only_companion_so_named(const struct machines *machines,
				       const struct machine *machine)
{
	array_for_each(other, machines) {
		bool has_name = streq(given_name(other->recordings.items[0]), machine->name);

		if (has_name != (other == machine))
			return false;
	}
	return true;
}

static char *name_with_file(const struct machines *machines, const struct machine *machine)
{
	const char *file = source_label(machine->recordings.items[0]);

	if (!machine->name[0])
		return string_copy(file);
	if (!name_is_repeated(machines, machine) || is_only_companion_so_named(machines, machine))
		return string_copy(machine->name);
	return string_format("%s@%s", machine->name, file);
}

static char *name_with_number(const struct machines *machines, const struct machine *machine)
{
	return name_is_repeated(machines, machine)
		       ? string_format("%s#%zu", machine->name, machine->index + 1)
		       : string_copy(machine->name);
}

/* All the new names are made before any is used, so that each of two namesakes gets one. */
static int rename_all(struct machines *machines,
		      char *(*new_name)(const struct machines *, const struct machine *))
{
	AUTO_FREE char **names = allocate(machines->count, sizeof(*names));
	int result = 0;

	if (!names)
		return error_code();
	array_for_each(machine, machines)
		names[machine->index] = new_name(machines, machine);
	array_for_each(machine, machines) {
		free(machine->name);
		machine->name = names[machine->index];
		result = machine->name ? result : -ENOMEM;
	}
	return result;
}

static int name_machines(struct machines *machines)
{
	array_for_each(machine, machines) {
		const struct source *first = machine->recordings.items[0];
		struct span host = first->link ? span_of_string(first->link->name)
					       : header_host_name(&first->file->header);

		machine->name = span_copy(span_first(host, MACHINE_NAME_LIMIT));
		if (!machine->name)
			return error_code();
	}
	if (machines->count == 1)
		return 0;
	TRY(rename_all(machines, name_with_file));
	return rename_all(machines, name_with_number);
}

int machines_find(struct machines *machines, struct source *sources, size_t count)
{
	machines->items = allocate(count, sizeof(*machines->items));
	if (!machines->items)
		return error_code();
	for (struct source *source = sources; source < sources + count; source++)
		source->boot_id = header_boot_id(&source->file->header);
	for (struct source *source = sources; source < sources + count; source++) {
		source->boot_id = boot_id_by_trace(source, sources, count);
		TRY(add_source(machine_for(machines, source), source));
	}
	return name_machines(machines);
}

void machines_free(struct machines *machines)
{
	array_for_each(machine, machines) {
		array_for_each(first, &machine->recordings)
			catalog_close((*first)->catalog);
		array_free(&machine->recordings);
		free(machine->name);
	}
	free(machines->items);
}

static struct symbols *shared_symbols(const struct machine *machine, const struct source *source)
{
	for (struct source **earlier = machine->recordings.items; *earlier != source; earlier++) {
		if (trace_files_share_section((*earlier)->file, source->file, SECTION_KALLSYMS))
			return catalog_symbols((*earlier)->catalog);
	}
	return NULL;
}

int machine_open_catalogs(struct machine *machine)
{
	array_for_each(first, &machine->recordings) {
		(*first)->catalog = catalog_open((*first)->file, shared_symbols(machine, *first));
		if (!(*first)->catalog)
			return error_code();
	}
	return 0;
}

const char *machine_task_name(const struct machine *machine, int32_t pid)
{
	array_for_each(first, &machine->recordings) {
		const char *name = task_name_known(catalog_task_names((*first)->catalog), pid);

		if (name)
			return name;
	}
	return NULL;
}

const struct event_type *machine_type(const struct machine *machine, const struct event_type *type)
{
	array_for_each(first, &machine->recordings) {
		const struct event_type *other = catalog_type((*first)->catalog, type->id);

		if (other && streq(other->system, type->system) &&
		    other->format.size == type->format.size &&
		    !memcmp(other->format.data, type->format.data, type->format.size))
			return other;
	}
	return type;
}
