// SPDX-License-Identifier: LGPL-2.1-or-later
/* What one thread writes text with. */
#pragma once

#include "base/digits.h"
#include "file/symbols.h"

/* Text that is written again and again. It is padded, so that one wide move copies most. */
#define SNIPPET_PADDING 32

struct snippet {
	size_t size;
	uint8_t text[];
};

/* For the caller to free; or NULL. */
struct snippet *snippet_create(struct span text);
PRINTF_LIKE(1, 2) struct snippet *snippet_format(const char *format, ...);

/* Needs room for the text and the padding. */
static inline uint8_t *put_snippet(uint8_t *at, const struct snippet *snippet)
{
	size_t size = snippet->size;

	memcpy(at, snippet->text, SNIPPET_PADDING);
	if (unlikely(size > SNIPPET_PADDING))
		memcpy(at, snippet->text, size);
	return at + size;
}

static inline void add_snippet(struct buffer *out, const struct snippet *snippet)
{
	uint8_t *at = buffer_reserve(out, snippet->size + SNIPPET_PADDING);

	if (likely(at))
		out->size = put_snippet(at, snippet) - out->data;
}

static inline void add_span(struct buffer *out, struct span text)
{
	buffer_add(out, text.data, text.size);
}

static inline void add_spaces(struct buffer *out, size_t count)
{
	uint8_t *at = buffer_reserve(out, count + SNIPPET_PADDING);

	if (unlikely(!at))
		return;
	memset(at, ' ', SNIPPET_PADDING);
	if (count > SNIPPET_PADDING)
		memset(at, ' ', count);
	out->size += count;
}

#define PLACE_BITS 13

/* What is known of one kernel address. */
struct place {
	uint64_t address;
	const struct symbols *symbols;
	const struct symbol *symbol; /* or NULL */
	uint64_t name_hash;	     /* the same for symbols of the same name */
};

struct canvas {
	struct buffer out;
	struct buffer scratch;
	struct place places[1 << PLACE_BITS];
};

struct canvas *canvas_create(void);
void canvas_free(struct canvas *canvas);
void place_look_up(struct place *place, struct symbols *symbols, uint64_t address);

/* symbols_find() behind a cache. Valid until the next call. */
static inline const struct place *canvas_place(struct canvas *canvas, struct symbols *symbols,
					       uint64_t address)
{
	struct place *place =
		&canvas->places[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PLACE_BITS)];

	if (unlikely(place->address != address || place->symbols != symbols))
		place_look_up(place, symbols, address);
	return place;
}

static inline void add_symbol(struct buffer *out, const struct symbol *symbol)
{
	buffer_add(out, symbol->name, symbol->length);
}

static inline void add_0x(struct buffer *out, uint64_t value)
{
	buffer_add_text(out, "0x");
	buffer_add_hex(out, value);
}

/* As %ps prints it or, with @offset, %pS. */
void canvas_add_function(struct canvas *canvas, struct symbols *symbols, uint64_t address,
			 bool offset);
