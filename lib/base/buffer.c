// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/endian.h"

#define HUGE_PAGE_SIZE (2U << 20)

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ .big_endian = buffer->big_endian };
}

/* Otherwise page faults are a third of the time that it takes to load a kernel's symbols. */
static void advise_huge_pages(uint8_t *data, size_t size)
{
	size_t into_page = (uintptr_t)data % getpagesize();

	if (size >= HUGE_PAGE_SIZE)
		madvise(data - into_page, size + into_page, MADV_HUGEPAGE);
}

bool buffer_grow(struct buffer *buffer, size_t more)
{
	/* One spare byte, so that buffer_text() never has to grow it. */
	size_t capacity = MAX(buffer->size + more + 1, MAX(buffer->capacity * 2, 64));
	uint8_t *data = more < SIZE_MAX / 4 ? realloc(buffer->data, capacity) : NULL;

	if (!data) {
		buffer->failed = true;
		error_set(ENOMEM, "out of memory");
		return false;
	}
	advise_huge_pages(data, capacity);
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

void buffer_add_uint(struct buffer *buffer, uint64_t value, size_t size)
{
	uint8_t bytes[sizeof(value)];

	store_uint(bytes, value, size, buffer->big_endian);
	buffer_add(buffer, bytes, size);
}

void buffer_fill(struct buffer *buffer, int byte, size_t count)
{
	uint8_t *room = buffer_reserve(buffer, count);

	if (room) {
		memset(room, byte, count);
		buffer->size += count;
	}
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	size_t wanted = 128;

	while (buffer_reserve(buffer, wanted)) {
		size_t room = buffer->capacity - buffer->size;
		va_list arguments;

		va_start(arguments, format);
		int length =
			vsnprintf((char *)buffer->data + buffer->size, room, format, arguments);
		va_end(arguments);
		if (length < 0 || (size_t)length < room) {
			buffer->size += MAX(length, 0);
			return;
		}
		wanted = length;
	}
}

const char *buffer_text(struct buffer *buffer)
{
	uint8_t *end = buffer_reserve(buffer, 0);

	if (!end)
		return "";
	*end = 0;
	return (const char *)buffer->data;
}
