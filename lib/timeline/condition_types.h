// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Which terms of a bound condition are numbers and which are text. For the condition's own files.
 */
#pragma once

#include "timeline/condition.h"

struct context {
	const struct term *terms;
	const struct field *const *fields;
	const struct event *event;
};

static inline bool is_numeral_for(const struct term *term, const struct field *field)
{
	bool is_letter = field->size == 1 && !term->text[1] && streq(field->type, "char");

	return term->kind == TERM_TEXT_EQUAL && term->is_numeral && field->kind == FIELD_INTEGER &&
	       !is_letter;
}

/* The field of the term at @index if it holds text, or has no value as a number; else NULL. */
static inline const struct field *text_field(const struct context *context, size_t index)
{
	const struct field *field = context->fields[index];

	if (!field || field->kind == FIELD_INTEGER)
		return NULL;
	return field->kind == FIELD_STRING || field->is_dynamic || !is_integer_size(field->size)
		       ? field
		       : NULL;
}

static inline bool is_string(const struct context *context, size_t index)
{
	return context->fields[index] && context->fields[index]->kind == FIELD_STRING;
}

/* Whether it tests a string for being equal to another, or to a number that lacks its quotes. */
static inline bool compares_strings(const struct context *context, const struct term *term)
{
	bool left = is_string(context, term->left), right = is_string(context, term->right);

	return (left || right) &&
	       (term->operator_id == OP_EQUAL || term->operator_id == OP_UNEQUAL) &&
	       (left || context->terms[term->left].kind == TERM_NUMBER) &&
	       (right || context->terms[term->right].kind == TERM_NUMBER);
}
