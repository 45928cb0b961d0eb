// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the terms that could never match, or always would, because they mix text and numbers. */
#include "timeline/condition_types.h"

/* On a 32-bit kernel too, where a pointer's typedef is as wide as an int. */
static bool may_be_address(const struct field *field)
{
	return field->size == 8 || (field->size == 4 && size_of_c_type(field->type, 8) != 4);
}

static int check_text_test(const struct term *term, const struct field *field)
{
	if (!field || field->kind != FIELD_INTEGER || may_be_address(field) ||
	    is_numeral_for(term, field))
		return 0;
	if (term->kind == TERM_TEXT_EQUAL ? field->size == 1 && strlen(term->text) <= 1
					  : strstr(term->text, "0x") != NULL)
		return 0;
	return fail(EINVAL, "%s is a number, which cannot match \"%s\"; compare it with a number",
		    field->name, term->text);
}

static int check_number(const struct context *context, size_t index)
{
	const struct field *field = text_field(context, index);

	if (!field)
		return 0;
	return fail(EINVAL,
		    "%s is %s, not a number; test it with == \"TEXT\", ~ \"GLOB\" or =~ \"REGEX\"",
		    field->name, field->kind == FIELD_STRING ? "text" : "an array");
}

int condition_check_term(const struct condition *condition, const struct field *const *fields,
			 size_t index)
{
	struct context context = { .terms = condition->terms.items, .fields = fields };
	const struct term *term = &context.terms[index];

	switch (term->kind) {
	case TERM_NUMBER:
	case TERM_FIELD:
		return index == condition->terms.count - 1 ? check_number(&context, index) : 0;
	case TERM_NOT:
		return check_number(&context, term->left);
	case TERM_OPERATOR:
		if (compares_strings(&context, term))
			return 0;
		return check_number(&context, term->left) ?: check_number(&context, term->right);
	default:
		return check_text_test(term, fields[term->left]);
	}
}
