// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/stacks.h"

#include <stdio.h>

const struct interned *stack_intern(struct analysis *analysis, const struct event *event,
				    const struct field *callers, const struct field *depth)
{
	uint64_t frames[STACK_DEPTH_LIMIT];
	size_t width = event->catalog->long_size, count = 0;
	uint64_t end_mark = width == 4 ? UINT32_MAX : UINT64_MAX;
	/* A kernel stack outgrows the length that its format declares, and old kernels give no
	 * depth. */
	size_t limit =
		MIN(field_unsigned(depth, event->data) ?: STACK_DEPTH_LIMIT, STACK_DEPTH_LIMIT);

	for (size_t at = callers ? callers->offset : event->data.size;
	     at + width <= event->data.size && count < limit; at += width) {
		uint64_t address =
			load_uint(event->data.data + at, width, event->catalog->big_endian);

		if (!address || address == end_mark)
			break;
		frames[count++] = address;
	}
	struct interned *stack =
		intern(&analysis->stacks,
		       (struct span){ (const uint8_t *)frames, count * sizeof(*frames) });

	if (stack)
		stack->value = event->catalog;
	return stack;
}

const char *kernel_function_name(struct analysis *analysis, struct catalog *catalog,
				 uint64_t address)
{
	const struct symbol *symbol = symbols_find(catalog_symbols(catalog), address);
	char number[24];

	if (symbol)
		return symbol->name;
	snprintf(number, sizeof(number), "0x%" PRIx64, address);
	return intern_text(&analysis->names, number);
}
