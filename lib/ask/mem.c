// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/mem.h"

#include "analyze/pairing.h"
#include "analyze/stacks.h"
#include "present/table.h"

#define NAME_WIDTH 32

enum {
	PTR,
	CALL_SITE,
	BYTES_REQ,
	BYTES_ALLOC
};
enum {
	REQUESTED,
	ALLOCATED,
	MEASURES
};

struct allocator {
	const char *name;
	uint64_t live[MEASURES], total[MEASURES], most[MEASURES];
};

struct mem {
	struct analysis *analysis;
	struct pairing live;
	struct map allocators; /* by the address of their name */
	ARRAY(const struct allocator *) rows;
};

static struct pair_key key_of(const struct event *event, const struct binding *binding)
{
	return (struct pair_key){ .value = field_unsigned(binding->fields[PTR], event->data) };
}

static int on_alloc(const struct event *event, const struct binding *binding)
{
	struct mem *mem = binding->context;
	const char *name =
		kernel_function_name(mem->analysis, event->catalog,
				     field_unsigned(binding->fields[CALL_SITE], event->data));
	struct allocator *allocator =
		name ? map_get_or_create(&mem->allocators, (uintptr_t)name, sizeof(*allocator))
		     : NULL;
	struct opening *object =
		allocator ? pairing_restart(&mem->live, key_of(event, binding)) : NULL;

	if (!object)
		return error_code();
	if (!allocator->name)
		TRY(array_append(&mem->rows, allocator));
	allocator->name = name;
	object->subject = allocator;
	for (int i = 0; i < MEASURES; i++) {
		object->marks[i] = field_unsigned(binding->fields[BYTES_REQ + i], event->data);
		allocator->total[i] += object->marks[i];
		allocator->live[i] += object->marks[i];
		allocator->most[i] = MAX(allocator->most[i], allocator->live[i]);
	}
	return 0;
}

static int on_free(const struct event *event, const struct binding *binding)
{
	struct mem *mem = binding->context;
	const struct opening *object = pairing_close(&mem->live, key_of(event, binding));

	for (int i = 0; object && i < MEASURES; i++)
		((struct allocator *)object->subject)->live[i] -= object->marks[i];
	return 0;
}

static int64_t waste(const uint64_t bytes[MEASURES])
{
	return (int64_t)(bytes[ALLOCATED] - bytes[REQUESTED]);
}

static int by_waste(const void *left, const void *right)
{
	const struct allocator *a = *(const struct allocator *const *)left,
			       *b = *(const struct allocator *const *)right;

	return compare_values(waste(b->live), waste(a->live)) ?: strcmp(a->name, b->name);
}

static void print_row(const struct allocator *row, struct buffer *out)
{
	buffer_fill(out, ' ', NAME_WIDTH - MIN(strlen(row->name), NAME_WIDTH));
	add_printable(out, row->name);
	buffer_printf(out, "\t%" PRId64 "\t%" PRIu64 "\t%" PRIu64, waste(row->live),
		      row->live[ALLOCATED], row->live[REQUESTED]);
	buffer_printf(out, "\t\t%8" PRIu64 "   %8" PRIu64, row->total[ALLOCATED],
		      row->total[REQUESTED]);
	buffer_printf(out, "\t\t%8" PRIu64 "   %8" PRIu64 "\t%" PRId64 "\n", row->most[ALLOCATED],
		      row->most[REQUESTED], waste(row->most));
}

static void release_machine(void *state)
{
	struct mem *mem = state;

	pairing_free(&mem->live);
	map_free(&mem->allocators, free);
	array_free(&mem->rows);
}

#define ALLOCATION(name)                                                                           \
	{                                                                                          \
		"kmem", name, on_alloc,                                                            \
		{                                                                                  \
			"ptr", "call_site", "bytes_req", "bytes_alloc"                             \
		}                                                                                  \
	}

static int begin_machine(void *state, struct analysis *analysis, void *out)
{
	static const struct subscription table[] = {
		ALLOCATION("kmalloc"),
		ALLOCATION("kmalloc_node"),
		ALLOCATION("kmem_cache_alloc"),
		ALLOCATION("kmem_cache_alloc_node"),
		{ "kmem", "kfree", on_free, { "ptr" } },
		{ "kmem", "kmem_cache_free", on_free, { "ptr" } },
		{},
	};
	struct mem *mem = state;

	mem->analysis = analysis;
	mem->live.unlimited = true;
	return analysis_subscribe(analysis, table, mem);
}

static int print_machine(void *state, void *out)
{
	struct mem *mem = state;
	struct analysis *analysis = mem->analysis;

	array_sort(&mem->rows, by_waste);
	add_machine_heading(out, analysis);
	buffer_add_text(
		out,
		"                Function            \tWaste\tAlloc\treq\t\tTotAlloc     TotReq\t\tMaxAlloc     MaxReq\tMaxWaste\n"
		"                --------            \t-----\t-----\t---\t\t--------     ------\t\t--------     ------\t--------\n");
	array_for_each(row, &mem->rows)
		print_row(*row, out);
	if (!mem->rows.count)
		TRY(analysis_note(analysis, "the trace has no allocations; record -e kmem"));
	else if (!analysis_count(analysis, "kfree") && !analysis_count(analysis, "kmem_cache_free"))
		TRY(analysis_note(
			analysis,
			"the trace has no frees, so all that was allocated counts as still held; record -e kmem"));
	return analysis_note_losses(
		analysis,
		"totals are too low, and memory whose free was lost counts as still held");
}

int mem_print(struct pass *pass, struct buffer *out)
{
	static const struct analyzer analyzer = {
		.state_size = sizeof(struct mem),
		.begin = begin_machine,
		.end = print_machine,
		.release = release_machine,
	};

	return pass_run(pass, &analyzer, out);
}
