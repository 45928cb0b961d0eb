// SPDX-License-Identifier: LGPL-2.1-or-later
/* Takes apart text that need not end in a NUL. */
#pragma once

#include <ctype.h>

#include "base/base.h"

static inline struct span span_from(struct span text, size_t at)
{
	return at < text.size ? (struct span){ text.data + at, text.size - at }
			      : (struct span){ text.data, 0 };
}

static inline struct span span_first(struct span text, size_t size)
{
	return (struct span){ text.data, MIN(size, text.size) };
}

/* Returns what precedes the first @separator, and leaves what follows it in @rest. */
static inline struct span span_split(struct span *rest, char separator)
{
	const uint8_t *found = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
	struct span head = span_first(*rest, found ? (size_t)(found - rest->data) : rest->size);

	*rest = span_from(*rest, head.size + 1);
	return head;
}

static inline struct span span_until_nul(struct span text)
{
	return span_split(&text, 0);
}

static inline struct span span_trimmed(struct span text)
{
	while (text.size && isspace(text.data[text.size - 1]))
		text.size--;
	while (text.size && isspace(text.data[0]))
		text = span_from(text, 1);
	return text;
}

/* Passes over @prefix, if @text starts with it. */
static inline bool span_skip(struct span *text, const char *prefix)
{
	size_t length = strlen(prefix);

	if (text->size < length || (length && memcmp(text->data, prefix, length) != 0))
		return false;
	*text = span_from(*text, length);
	return true;
}

static inline bool span_is(struct span text, const char *other)
{
	return span_skip(&text, other) && !text.size;
}

/* Passes over digits in @base (10 or 16) and gives their value, modulo 2^64. False if none. */
static inline bool span_skip_number(struct span *text, unsigned base, uint64_t *value)
{
	uint64_t number = 0;
	size_t at = 0;

	for (; at < text->size; at++) {
		unsigned c = text->data[at];

		if (c - '0' >= 10 && (base == 10 || (c | 0x20) - 'a' >= 6))
			break;
		number = number * base + (c & 15) + 9 * (c >> 6);
	}
	*value = number;
	*text = span_from(*text, at);
	return at > 0;
}

/* As a string for the caller to free, or NULL. */
static inline char *span_copy(struct span text)
{
	return strndup(text.size ? (const char *)text.data : "", text.size);
}

static inline bool is_word_char(int c)
{
	return isalnum(c) || c == '_';
}

/* Takes the letters, digits and underscores that @text starts with. */
static inline struct span span_take_word(struct span *text)
{
	size_t length = 0;

	while (length < text->size && is_word_char(text->data[length]))
		length++;
	struct span word = span_first(*text, length);

	*text = span_from(*text, length);
	return word;
}

/* The same after passing over whatever is before them. It is empty at the end. */
static inline struct span span_next_word(struct span *text)
{
	while (text->size && !is_word_char(text->data[0]))
		*text = span_from(*text, 1);
	return span_take_word(text);
}

static inline bool span_equals(struct span a, struct span b)
{
	return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

/* Takes a C string or character, with its quotes. One that is not closed is the rest of @text. */
static inline struct span span_take_quoted(struct span *text)
{
	size_t end = 1;

	while (end < text->size && text->data[end] != text->data[0])
		end += text->data[end] == '\\' ? 2 : 1;
	struct span quoted = span_first(*text, end + 1);

	*text = span_from(*text, end + 1);
	return quoted;
}
