// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The part of a filter after its colon. It is parsed once for all event types and tested here:
 * libtraceevent's filters read outside records, and 1.7's return a pointer into a dead stack frame.
 */
#pragma once

#include <regex.h>

#include "base/buffer.h"
#include "file/operator.h"
#include "timeline/event.h"

#define CONDITION_TERM_LIMIT 4096

enum term_kind {
	TERM_NUMBER,
	TERM_FIELD,
	TERM_NOT,
	TERM_OPERATOR,
	TERM_TEXT_EQUAL, /* these three have a field on their left, and ->text */
	TERM_TEXT_REGEX,
	TERM_TEXT_GLOB,
};

struct term {
	enum term_kind kind;
	enum operator_id operator_id;
	size_t left, right; /* indexes of terms */
	uint64_t number;
	bool negative;	 /* a number below 0, or a text test that is turned round */
	bool is_numeral; /* ->text is a number in quotes: ->number, less than 0 if it starts with -
			  */
	char *text;	 /* a field's name, a number as it was typed, or what to match */
	regex_t *regex;
};

struct condition {
	ARRAY(struct term) terms; /* the root is the last; none at all is always true */
};

MUST_CHECK int condition_parse(struct condition *condition, const char *text);
void condition_free(struct condition *condition);

/* The fields of @type that the terms name, by term, for the caller to free; or NULL. */
const struct field **condition_bind(const struct condition *condition,
				    const struct event_type *type);

/*
 * Fails, saying why, if the term at @index sets its bound fields against what their types can never
 * match: text in a sum, say, or a number and a word.
 */
MUST_CHECK int condition_check_term(const struct condition *condition,
				    const struct field *const *fields, size_t index);

/* A comparison with a field that the event lacks is false. */
bool condition_holds(const struct condition *condition, const struct field *const *fields,
		     const struct event *event);

/* Appends what is left of the condition for a type, once missing fields are taken out. */
void condition_describe(const struct condition *condition, const struct field *const *fields,
			struct buffer *out);
