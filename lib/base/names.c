// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/names.h"

int names_add(struct names *names, const char *name)
{
	char *copy = string_copy(name);

	if (copy && array_append(&names->all, copy) == 0)
		return 0;
	free(copy);
	return -ENOMEM;
}

int names_split(struct names *names, const char *text, const char *separators)
{
	AUTO_FREE char *copy = string_copy(text);
	char *rest = copy;

	if (!copy)
		return -ENOMEM;
	for (const char *piece; (piece = strsep(&rest, separators));) {
		if (piece[0])
			TRY(names_add(names, piece));
	}
	return 0;
}

bool names_have(const struct names *names, const char *name)
{
	array_for_each(known, &names->all) {
		if (streq(*known, name))
			return true;
	}
	return false;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void names_sort(struct names *names)
{
	size_t kept = 0;

	array_sort(&names->all, compare_names);
	array_for_each(name, &names->all) {
		if (kept && streq(*name, names->all.items[kept - 1]))
			free(*name);
		else
			names->all.items[kept++] = *name;
	}
	names->all.count = kept;
}

bool sorted_names_have(const struct names *names, const char *name)
{
	return names->all.count &&
	       bsearch(&name, names->all.items, names->all.count, sizeof(char *), compare_names);
}

void names_free(struct names *names)
{
	array_for_each(name, &names->all)
		free(*name);
	array_free(&names->all);
}
