// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A catalog gives meaning to a recording's records. It has their event types, symbols and task
 * names, each parsed on first use.
 *
 * It is for one thread at a time, but what it hands out stays valid and may be shared.
 */
#pragma once

#include "file/format.h"
#include "file/kernel_types.h"
#include "file/printk.h"
#include "file/reader.h"
#include "file/symbols.h"
#include "file/task_names.h"

struct catalog {
	struct trace_file *file;
	bool big_endian;
	uint8_t long_size;		/* the kernel's */
	ARRAY(struct event_type) types; /* in file order; see catalog_type_at() */
	struct event_type **by_id;
	size_t id_count;
	struct symbols *symbols;
	struct task_names task_names;
	struct printk_strings printk;
	struct kernel_names names;
	struct kernel_types *types_of_btf;
	bool has_task_names, has_printk, has_names, has_btf, owns_symbols;
};

/*
 * A malformed format is reported as damage to @file. @symbols, unless it is NULL, are those of
 * another file with the same kallsyms. Both must outlive the catalog.
 */
struct catalog *catalog_open(struct trace_file *file, struct symbols *symbols);
void catalog_close(struct catalog *catalog);

/* The type at @index of ->types, with its fields parsed. */
const struct event_type *catalog_type_at(struct catalog *catalog, size_t index);

/* NULL if the file has no such format. */
static inline const struct event_type *catalog_type(struct catalog *catalog, uint16_t id)
{
	const struct event_type *type = id < catalog->id_count ? catalog->by_id[id] : NULL;

	return likely(!type || type->parsed) ? type : catalog_type_at(catalog, type->index);
}

/* The same by name. A NULL @system stands for any. */
const struct event_type *catalog_find(struct catalog *catalog, const char *system,
				      const char *name);

/* None of these is ever NULL. */
struct symbols *catalog_symbols(struct catalog *catalog);
struct task_names *catalog_task_names(struct catalog *catalog);
const struct printk_strings *catalog_printk(struct catalog *catalog);

/* From the file's BTF, with its functions indexed. NULL if there is none that can be read. */
const struct kernel_types *catalog_kernel_types(struct catalog *catalog);

/* What a name in a print format stands for. A type that is not known has no size. */
bool catalog_constant(struct catalog *catalog, struct span name, int64_t *value);
struct c_type catalog_c_type(struct catalog *catalog, struct span name, bool is_struct);
