// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Writes an event's format afresh for libtraceevent, which crashes, divides by zero or frees twice
 * on text that it does not expect. It never sees a file's own text.
 */
#pragma once

#include "render/render_plan.h"

/* Appends the lines of a format file up to "print fmt: ", for the fields that @type has. */
void traceevent_declare_fields(const struct event_type *type, unsigned id, struct buffer *safe);

/* Appends the print format. False if the plan has something that is not safe to hand over. */
bool traceevent_write_format(const struct render_plan *plan, struct buffer *safe);
