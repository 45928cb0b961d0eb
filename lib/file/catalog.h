// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A catalog gives meaning to a recording's records. It has their event types, symbols and task
 * names, each parsed on first use.
 *
 * It is for one thread at a time, but what it hands out stays valid and may be shared.
 */
#pragma once

#include "file/format.h"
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
	bool has_task_names, has_printk, owns_symbols;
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
