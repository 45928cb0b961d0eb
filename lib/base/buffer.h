// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Growing bytes. All zeroes is an empty buffer. Running out of memory is remembered, so a caller
 * appends freely and asks buffer_check() once.
 */
#pragma once

#include "base/error.h"

struct buffer {
	uint8_t *data;
	size_t size, capacity;
	bool failed;
	bool big_endian; /* how buffer_add_uint() writes */
};

#define AUTO_BUFFER CLEANUP(buffer_free) struct buffer

void buffer_free(struct buffer *buffer);
bool buffer_grow(struct buffer *buffer, size_t more);

/* Room for @more bytes at the end, or NULL. The caller adds what it uses to ->size. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (unlikely(more >= buffer->capacity - buffer->size) && !buffer_grow(buffer, more))
		return NULL;
	return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
	uint8_t *room = buffer_reserve(buffer, size);

	if (likely(room && size)) {
		memcpy(room, data, size);
		buffer->size += size;
	}
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
	buffer_add(buffer, &c, 1);
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

/* With its terminating NUL, as files store it. */
static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text) + 1);
}

static inline struct span buffer_span(const struct buffer *buffer)
{
	return (struct span){ buffer->data, buffer->size };
}

MUST_CHECK static inline int buffer_check(const struct buffer *buffer)
{
	return buffer->failed ? fail_no_memory() : 0;
}

void buffer_add_uint(struct buffer *buffer, uint64_t value, size_t size);
void buffer_fill(struct buffer *buffer, int byte, size_t count);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* The contents with a NUL after them, valid until the next change; "" if memory ran out. */
const char *buffer_text(struct buffer *buffer);
