// SPDX-License-Identifier: LGPL-2.1-or-later
/* The list of verbs. */
#include "base/array.h"
#include "base/nearest.h"
#include "verb.h"

#define VERB_LIMIT 64

/* The linker gathers what VERB() defines between these two. */
extern const struct verb *const first_verb[] __asm__("__start_verbs");
extern const struct verb *const end_of_verbs[] __asm__("__stop_verbs");

static int compare_verbs(const void *left, const void *right)
{
	const struct verb *a = *(const struct verb *const *)left,
			  *b = *(const struct verb *const *)right;

	return a->topic != b->topic ? compare_values(a->topic, b->topic) : strcmp(a->name, b->name);
}

const struct verb *const *all_verbs(void)
{
	static const struct verb *sorted[VERB_LIMIT + 1];
	size_t size =
		MIN((uintptr_t)end_of_verbs - (uintptr_t)first_verb, VERB_LIMIT * sizeof(void *));

	if (!sorted[0])
		qsort(memcpy(sorted, first_verb, size), size / sizeof(void *), sizeof(void *),
		      compare_verbs);
	return sorted;
}

const struct verb *find_verb(const char *name)
{
	struct nearest nearest = { .typed = name };

	for (const struct verb *const *verb = all_verbs(); *verb; verb++) {
		if (streq((*verb)->name, name))
			return *verb;
		nearest_offer(&nearest, (*verb)->name);
	}
	error_set(EINVAL, "unknown verb '%s'%s; see 'ticktrace --help'", name,
		  nearest_hint(&nearest));
	return NULL;
}
