// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/symbols.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/log.h"
#include "base/span.h"

struct symbols {
	struct trace_file *file;
	pthread_mutex_t lock;
	atomic_bool loaded;
	ARRAY(struct symbol) all;
	char *names;
};

struct symbols *symbols_open(struct trace_file *file)
{
	struct symbols *symbols = allocate(1, sizeof(*symbols));

	if (symbols) {
		symbols->file = file;
		pthread_mutex_init(&symbols->lock, NULL);
	}
	return symbols;
}

void symbols_close(struct symbols *symbols)
{
	if (!symbols)
		return;
	pthread_mutex_destroy(&symbols->lock);
	array_free(&symbols->all);
	free(symbols->names);
	free(symbols);
}

static char *store_name(char *at, struct span name)
{
	at = mempcpy(at, name.data, name.size);
	*at = 0;
	return at + 1;
}

/* "ffffffffc0201000 t name\t[module]". Absolute symbols and Arm's $x markers name no code. */
static bool parse_line(struct span line, struct symbol *symbol, char **names)
{
	if (!span_skip_number(&line, 16, &symbol->address) || line.size < 4)
		return false;
	if ((line.data[1] | 0x20) == 'a' || line.data[3] == '$')
		return false;
	line = span_from(line, 3);
	struct span name = span_split(&line, '\t');

	symbol->name = *names;
	symbol->length = name.size;
	symbol->in_module = span_skip(&line, "[") && line.size;
	*names = store_name(*names, name);
	if (symbol->in_module)
		*names = store_name(*names, span_split(&line, ']'));
	return true;
}

/* Aliases stand in the reverse of the file's order, as they do in libtraceevent. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare_values(a->address, b->address) ?: compare_values(b->name, a->name);
}

static void reverse(struct symbol *first, struct symbol *last)
{
	for (; first < last; first++, last--) {
		struct symbol held = *first;

		*first = *last;
		*last = held;
	}
}

/* Puts the leading symbols whose addresses already rise in order, and returns their number. */
static size_t order_prefix(struct symbol *all, size_t count)
{
	size_t start = 0, end = 0;

	while (start < count && (!start || all[start].address > all[start - 1].address)) {
		while (end < count && all[end].address == all[start].address)
			end++;
		reverse(&all[start], &all[end - 1]);
		start = end;
	}
	return start;
}

/* The kernel proper comes sorted, so only the modules after it need sorting and merging in. */
static int sort(struct symbol *all, size_t count)
{
	size_t left = order_prefix(all, count), right = count - left;

	if (!right)
		return 0;
	AUTO_FREE struct symbol *rest = allocate(right, sizeof(*rest));

	if (!rest)
		return error_code();
	qsort(memcpy(rest, all + left, right * sizeof(*rest)), right, sizeof(*rest),
	      compare_symbols);
	while (right) {
		bool from_left = left && compare_symbols(&all[left - 1], &rest[right - 1]) > 0;

		all[--count] = from_left ? all[--left] : rest[--right];
	}
	return 0;
}

static int load(struct symbols *symbols)
{
	struct span text = trace_file_text(symbols->file, SECTION_KALLSYMS);
	char *names = symbols->names = allocate(text.size + 1, 1);
	struct symbol symbol;

	if (!names)
		return error_code();
	while (text.size) {
		if (parse_line(span_split(&text, '\n'), &symbol, &names))
			TRY(array_append(&symbols->all, symbol));
	}
	return sort(symbols->all.items, symbols->all.count);
}

const struct symbol *symbols_all(struct symbols *symbols, size_t *count)
{
	if (unlikely(!atomic_load_explicit(&symbols->loaded, memory_order_acquire))) {
		pthread_mutex_lock(&symbols->lock);
		if (!symbols->loaded && load(symbols) < 0) {
			log_warning("no memory for the kernel's symbols: addresses stay unnamed");
			array_free(&symbols->all);
		}
		symbols->loaded = true;
		pthread_mutex_unlock(&symbols->lock);
	}
	*count = symbols->all.count;
	return symbols->all.items;
}

/* Which alias an exact hit gives depends on the path of the search, so this is bsearch(3)'s. */
const struct symbol *symbols_find(struct symbols *symbols, uint64_t address)
{
	size_t count;
	const struct symbol *all = symbols_all(symbols, &count);

	for (size_t low = 0, high = count; low < high;) {
		size_t middle = (low + high) / 2;

		if (address < all[middle].address)
			high = middle;
		else if (address == all[middle].address ||
			 (middle + 1 < count && address < all[middle + 1].address))
			return &all[middle];
		else
			low = middle + 1;
	}
	return NULL;
}

const struct symbol *symbols_named(struct symbols *symbols, const char *name)
{
	size_t count, length = strlen(name);
	const struct symbol *all = symbols_all(symbols, &count);

	for (size_t i = 0; i < count; i++) {
		if (all[i].length == length && memcmp(all[i].name, name, length) == 0)
			return &all[i];
	}
	return NULL;
}
