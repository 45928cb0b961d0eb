// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/printk.h"

#include "base/span.h"

#define STRING_LIMIT 4096

static struct span without_end(struct span text, const char *end)
{
	size_t length = strlen(end);

	if (text.size >= length && span_is(span_from(text, text.size - length), end))
		text.size -= length;
	return text;
}

static int compare_strings(const void *left, const void *right)
{
	const struct printk_string *a = left, *b = right;

	return compare_values(a->address, b->address);
}

int printk_strings_load(struct printk_strings *strings, struct span text)
{
	while (text.size) {
		struct span line = span_split(&text, '\n');
		uint64_t address;

		span_skip(&line, "0x");
		if (!span_skip_number(&line, 16, &address) || !span_skip(&line, " : "))
			continue;
		span_skip(&line, "\"");
		line = span_first(line, STRING_LIMIT);
		AUTO_FREE char *copy = span_copy(without_end(without_end(line, "\""), "\\n"));
		struct printk_string *string = copy ? array_push(&strings->all) : NULL;

		if (!string)
			return fail_no_memory();
		*string = (struct printk_string){ .address = address, .text = take(copy) };
	}
	array_sort(&strings->all, compare_strings);
	return 0;
}

void printk_strings_free(struct printk_strings *strings)
{
	array_for_each(string, &strings->all)
		free(string->text);
	array_free(&strings->all);
}

const struct printk_string *printk_string_at(const struct printk_strings *strings, uint64_t address)
{
	struct printk_string key = { .address = address };

	if (!strings->all.count)
		return NULL;
	return bsearch(&key, strings->all.items, strings->all.count, sizeof(key), compare_strings);
}
