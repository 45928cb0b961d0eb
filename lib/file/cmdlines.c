// SPDX-License-Identifier: LGPL-2.1-or-later
/* Two facts tell a line from part of a name: names are short, and the kernel lists a pid once. */
#include "file/cmdlines.h"

#include "base/array.h"
#include "base/map.h"
#include "base/printable.h"
#include "base/span.h"

/* A line that starts with a pid, and the lines after it that do not. */
struct entry {
	int32_t pid;
	struct span name;
	bool is_doubtful;  /* it would fit in the name before it */
	bool is_contested; /* so would another line, which gives its pid another name */
	bool is_forged;	   /* it is known to be part of the name before it */
};

struct table {
	ARRAY(struct entry) entries;
	struct map by_pid; /* the entry that is believed */
	name_lookup running;
};

static void table_free(struct table *table)
{
	array_free(&table->entries);
	map_free(&table->by_pid, NULL);
}

/* The name of @entry if it goes on to the end of @later. */
static struct span name_through(const struct entry *entry, struct span later)
{
	return (struct span){ entry->name.data, later.data + later.size - entry->name.data };
}

static void extend_name(struct entry *entry, struct span later)
{
	if (name_through(entry, later).size <= KERNEL_NAME_LENGTH)
		entry->name = name_through(entry, later);
}

static int read_entries(struct table *table, struct span text)
{
	while (text.size) {
		struct span line = span_split(&text, '\n'), name = line;
		uint64_t pid;

		if (span_skip_number(&name, 10, &pid) && pid <= INT32_MAX && span_skip(&name, " "))
			TRY(array_append(&table->entries, ((struct entry){ (int32_t)pid, name })));
		else if (table->entries.count)
			extend_name(array_last(&table->entries), line);
	}
	return 0;
}

/* "echo NAME > /proc/self/comm" leaves one that nobody means. */
static struct span without_final_newlines(struct span name)
{
	while (name.size && name.data[name.size - 1] == '\n')
		name.size--;
	return name;
}

static bool are_one_name(struct span a, struct span b)
{
	a = without_final_newlines(a);
	b = without_final_newlines(b);
	return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static bool runs_as(const struct table *table, int32_t pid, struct span name, bool or_longer)
{
	AUTO_FREE char *now = table->running ? table->running(pid) : NULL;

	return now &&
	       are_one_name(span_first(span_of_string(now), or_longer ? name.size : SIZE_MAX),
			    name);
}

static void find_doubtful(struct table *table)
{
	const struct entry *before = NULL;

	array_for_each(entry, &table->entries) {
		struct span joined = before ? name_through(before, entry->name) : entry->name;

		entry->is_doubtful = before && joined.size <= KERNEL_NAME_LENGTH;
		entry->is_forged = entry->is_doubtful && runs_as(table, before->pid, joined, true);
		if (!entry->is_forged)
			before = entry;
	}
}

static bool is_certain(const struct table *table, const struct entry *entry)
{
	return !entry->is_doubtful || runs_as(table, entry->pid, entry->name, false);
}

static int choose_entry(struct table *table, struct entry *entry)
{
	struct entry *rival = map_get(&table->by_pid, entry->pid);

	if (!rival)
		return map_put(&table->by_pid, entry->pid, entry);
	if (is_certain(table, rival)) {
		entry->is_forged = entry->is_doubtful;
	} else if (is_certain(table, entry)) {
		rival->is_forged = true;
		return map_put(&table->by_pid, entry->pid, entry);
	} else {
		rival->is_contested |= !are_one_name(rival->name, entry->name);
	}
	return 0;
}

static void rejoin_names(struct table *table)
{
	struct entry *before = NULL;

	array_for_each(entry, &table->entries) {
		if (entry->is_forged && before)
			extend_name(before, entry->name);
		else
			before = entry;
	}
}

int cmdlines_normalize(struct span text, name_lookup running, struct buffer *out)
{
	CLEANUP(table_free) struct table table = { .running = running };

	TRY(read_entries(&table, text));
	find_doubtful(&table);
	array_for_each(entry, &table.entries) {
		if (!entry->is_forged)
			TRY(choose_entry(&table, entry));
	}
	rejoin_names(&table);
	array_for_each(entry, &table.entries) {
		if (entry->is_contested || map_get(&table.by_pid, entry->pid) != entry)
			continue;
		buffer_printf(out, "%d ", entry->pid);
		add_on_one_line(out, without_final_newlines(entry->name));
		buffer_add_char(out, '\n');
	}
	return buffer_check(out);
}
