// SPDX-License-Identifier: LGPL-2.1-or-later
/* Events and fields as users name them. */
#pragma once

#include "timeline/scan.h"

#define EVENT_NAME_SIZE 256

/* The parts of "[INSTANCE/][SYSTEM:]EVENT"; "" for one that is left out. */
struct event_name {
	char instance[EVENT_NAME_SIZE], system[EVENT_NAME_SIZE], event[EVENT_NAME_SIZE];
};

MUST_CHECK int event_name_parse(struct event_name *name, const char *text);

/* Takes "MACHINE/" off the front of *@text, unless that is an instance. Returns it, or NULL. */
const struct machine *event_name_take_machine(const char **text, const struct timeline *timeline);

/* Its type in the first file that has it. Otherwise NULL, with the nearest names in the error. */
const struct event_type *event_name_require(const struct event_name *name, struct scan *scan);
const struct field *event_field_require(const struct event_type *type, const char *name);
