// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * This folder writes the text of one event, which is what follows its name in a report. The kernel
 * gives each type of event a print format, which is C. That is parsed (expression.h) and compiled
 * into a render plan. A plugin (plugin.h) can write the text instead, and so can one of
 * libtraceevent's (traceevent.h).
 *
 * A render plan is a flat list of steps. Each step writes some fixed text and one value (value.h),
 * which is computed from the record.
 */
#pragma once

#include "render/expression.h"

enum step_kind {
	STEP_NOTHING,
	STEP_UNSIGNED, /* these three have no flags or width, as most conversions do not */
	STEP_SIGNED,
	STEP_HEX,
	STEP_NUMBER,
	STEP_TEXT,
	STEP_POINTER,
	STEP_FUNCTION,
	STEP_RAW_FUNCTION, /* its address as well */
	STEP_BYTES,	   /* %pM and the like, which print what a pointer points to */
	STEP_FIELD,	   /* ->field, by its type alone */
};

struct step {
	enum step_kind kind;
	unsigned unused_bits; /* at the top of a number */
	/*
	 * If the value is a field: it ends at ->end, and is the 8 bytes before that, shifted and
	 * masked. That needs no branch on its size. Otherwise ->end is past any record.
	 */
	size_t end;
	unsigned shift;
	uint64_t mask;
	const struct snippet *before;
	const struct value *value, *width, *precision;
	const struct field *field; /* also the one that is the whole argument, if any */
	struct specifier conversion;
	bool *seen_binary; /* for a STEP_FIELD of bytes, which are text until they once are not */
};

struct render_plan {
	ARRAY(struct step) steps;
	size_t room; /* for all of its fixed text and plain numbers */
	struct value_pool pool;
	bool remembers; /* it has a ->seen_binary, so it must see its records in order */
};

/*
 * Each of these returns NULL on failure. A value that only the kernel has is written as '?'. This
 * one fails if that would hide a field which no other value shows.
 */
struct render_plan *render_plan_compile(struct catalog *catalog, const struct event_type *type,
					struct function_finder functions);

/* For a record that is just the arguments which trace_printk() packed for @format. */
struct render_plan *render_plan_compile_packed(struct catalog *catalog, const char *format);

/*
 * For "name=value" of every field. Values are written as the plan @usual (or NULL) writes them, and
 * it must outlive the new one. @raw gives the layout of report -R.
 */
struct render_plan *render_plan_compile_fields(struct catalog *catalog,
					       const struct event_type *type,
					       const struct render_plan *usual, bool raw);
void render_plan_free(struct render_plan *plan);

/*
 * Any thread may run a plan that does not remember. False if the record lacked something that the
 * plan needed.
 */
bool render_plan_run(const struct render_plan *plan, struct span record, struct canvas *canvas);
