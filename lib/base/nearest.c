// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/nearest.h"

#include <ctype.h>
#include <stdio.h>

/* Levenshtein distance, ignoring case. @name fits in NEAREST_NAME_SIZE. */
static size_t edit_distance(const char *typed, const char *name)
{
	size_t row[NEAREST_NAME_SIZE], length = strlen(name);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace = diagonal + (tolower((unsigned char)*typed) !=
						     tolower((unsigned char)name[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t length = strlen(name), typed = strlen(nearest->typed),
	       allowed = MIN(typed / 4 + 1, 4);

	if (length >= NEAREST_NAME_SIZE || MAX(length, typed) - MIN(length, typed) > allowed)
		return;
	size_t distance = edit_distance(nearest->typed, name);

	if (distance > allowed || (nearest->count && distance > nearest->distance))
		return;
	if (distance < nearest->distance)
		nearest->count = 0;
	nearest->distance = distance;
	for (size_t i = 0; i < nearest->count; i++) {
		if (streq(nearest->names[i], name))
			return;
	}
	if (nearest->count < NEAREST_COUNT)
		memcpy(nearest->names[nearest->count++], name, length + 1);
}

const char *nearest_hint(struct nearest *nearest)
{
	char *end = nearest->hint;

	*end = 0;
	for (size_t i = 0; i < nearest->count; i++) {
		end = stpcpy(end, !i ? " (did you mean " : i + 1 < nearest->count ? ", " : " or ");
		end = stpcpy(end, nearest->names[i]);
	}
	if (nearest->count)
		stpcpy(end, "?)");
	return nearest->hint;
}
