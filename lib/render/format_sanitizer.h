// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Stands between a file's print formats and libtraceevent's parser, which crashes, divides by zero
 * or frees twice on text that it does not expect. Only a known grammar passes, in a form that is
 * safe.
 */
#pragma once

#include "base/buffer.h"
#include "file/format.h"

/* libtraceevent swaps some words that end like this for strings. */
static inline bool is_safe_word(const char *word)
{
	return !strstr(word, "_PR_FMT");
}

struct format_sanitizer {
	const struct event_type *type;
	unsigned long_size;
	/* Whether a plugin has registered such a print function. */
	bool (*has_function)(void *context, const char *name, size_t argument_count);
	void *context;
};

/*
 * Gives the format string with its escapes intact, and the same with its arguments as libtraceevent
 * may be shown them. Fails with the reason if the format cannot be followed outside the kernel.
 */
MUST_CHECK int sanitize_print_format(const struct format_sanitizer *sanitizer,
				     struct buffer *format, struct buffer *safe);

/* Appends the lines of a format file up to "print fmt: ", for the fields that @type has. */
void sanitize_fields(const struct event_type *type, unsigned id, struct buffer *safe);
