// SPDX-License-Identifier: LGPL-2.1-or-later
/* Lists of strings. All zeroes is an empty list. */
#pragma once

#include "base/array.h"

/* Strings that the list owns. */
struct names {
	ARRAY(char *) all;
};

#define AUTO_NAMES CLEANUP(names_free) struct names

MUST_CHECK int names_add(struct names *names, const char *name);
/* Adds the pieces of @text that lie between any of @separators. */
MUST_CHECK int names_split(struct names *names, const char *text, const char *separators);
bool names_have(const struct names *names, const char *name);
/* Sorts, and drops repeats. */
void names_sort(struct names *names);
bool sorted_names_have(const struct names *names, const char *name);
void names_free(struct names *names);

/* Strings that the list only borrows. */
struct texts {
	ARRAY(const char *) all;
};

MUST_CHECK static inline int texts_add(struct texts *texts, const char *text)
{
	return array_append(&texts->all, text);
}
