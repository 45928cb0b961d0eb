// SPDX-License-Identifier: LGPL-2.1-or-later
/* "Did you mean": keeps the known names that are closest to a mistyped one. */
#pragma once

#include "base/base.h"

#define NEAREST_COUNT 3
#define NEAREST_NAME_SIZE 96

/* Set ->typed, offer every known name, then add nearest_hint() to the message. */
struct nearest {
	const char *typed;
	size_t count, distance;
	char names[NEAREST_COUNT][NEAREST_NAME_SIZE];
	char hint[NEAREST_COUNT * (NEAREST_NAME_SIZE + 4) + 32];
};

void nearest_offer(struct nearest *nearest, const char *name);

/* " (did you mean a or b?)", or "" if nothing came close. */
const char *nearest_hint(struct nearest *nearest);
