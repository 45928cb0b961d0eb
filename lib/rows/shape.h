// SPDX-License-Identifier: LGPL-2.1-or-later
/* The columns that one kind of row has, in the exports and in the public API. */
#pragma once

#include "file/format.h"

struct column {
	struct field field; /* its strings are borrowed */
	bool is_code;	    /* it holds addresses of kernel functions */
	bool is_message;    /* it lies in the row's ->message, not in the record */
};

struct shape {
	const char *system, *name;
	ARRAY(struct column) columns; /* without the fields that every event has */
	bool has_code, has_message;
};

/* @type must outlive the shape. */
struct shape *shape_of_type(const struct event_type *type);

/* "ticktrace:@name", whose data is a count in the host's order, or nothing if it is unknown. */
struct shape *shape_of_loss(const char *name);

/* "ticktrace:unknown_event", for a record whose format the file lacks. */
struct shape *shape_of_unknown(bool big_endian);

void shape_free(void *shape);

/* NULL if there is none. */
const struct column *shape_column(const struct shape *shape, const char *name);

static inline bool shape_is(const struct shape *shape, const char *system, const char *name)
{
	return streq(shape->system, system) && streq(shape->name, name);
}
