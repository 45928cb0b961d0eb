// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads a filter's condition by precedence climbing. */
#include "base/span.h"
#include "timeline/condition.h"

#define NESTING_LIMIT 64

/* As in trace-cmd, && and || rank alike; as people expect, & ranks above ==. */
enum {
	RANK_LOGIC = 1,
	RANK_COMPARISON,
	RANK_BITS,
	RANK_SHIFT,
	RANK_SUM,
	RANK_PRODUCT,
};

struct parser {
	struct condition *condition;
	const char *at;
	unsigned depth;
};

static unsigned rank_of(enum operator_id id)
{
	static const uint8_t ranks[OP_NONE + 1] = {
		[OP_EITHER... OP_BOTH] = RANK_LOGIC,
		[OP_EQUAL... OP_AT_LEAST] = RANK_COMPARISON,
		[OP_SHIFT_LEFT... OP_SHIFT_RIGHT] = RANK_SHIFT,
		[OP_LESS... OP_GREATER] = RANK_COMPARISON,
		[OP_OR... OP_AND] = RANK_BITS,
		[OP_ADD... OP_SUBTRACT] = RANK_SUM,
		[OP_MULTIPLY... OP_REMAINDER] = RANK_PRODUCT,
	};

	return ranks[id];
}

static char peek(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t\r\n");
	return *parser->at;
}

static bool accept(struct parser *parser, const char *text)
{
	if (!peek(parser) || !starts_with(parser->at, text))
		return false;
	parser->at += strlen(text);
	return true;
}

static int expected(struct parser *parser, const char *what)
{
	if (!peek(parser))
		return fail(EINVAL, "expected %s at the end", what);
	return fail(EINVAL, "expected %s at '%.24s'", what, parser->at);
}

static size_t last_term(const struct parser *parser)
{
	return parser->condition->terms.count - 1;
}

static int add_term(struct parser *parser, struct term term)
{
	if (parser->condition->terms.count == CONDITION_TERM_LIMIT)
		return fail(E2BIG, "it has more than %d terms", CONDITION_TERM_LIMIT);
	return array_append(&parser->condition->terms, term);
}

static int add_text_term(struct parser *parser, struct term term, const char *text, size_t size)
{
	TRY(add_term(parser, term));
	term.text = array_last(&parser->condition->terms)->text = strndup(text, size);
	return term.text ? 0 : fail_no_memory();
}

static int parse_number(struct parser *parser)
{
	const char *typed = parser->at;
	struct term term = { .kind = TERM_NUMBER, .negative = accept(parser, "-") };
	char *end;

	if (!isdigit((unsigned char)peek(parser)))
		return expected(parser, "a field or a number");
	errno = 0;
	term.number = strtoull(parser->at, &end, 0);
	if (errno || is_word_char((unsigned char)*end))
		return expected(parser, "a number of 64 bits");
	parser->at = end;
	term.negative &= term.number != 0;
	term.number = term.negative ? -term.number : term.number;
	return add_text_term(parser, term, typed, end - typed);
}

static int parse_ranks(struct parser *parser, unsigned least);

static int parse_operand(struct parser *parser)
{
	if (accept(parser, "!")) {
		TRY(parse_ranks(parser, RANK_COMPARISON));
		return add_term(parser,
				(struct term){ .kind = TERM_NOT, .left = last_term(parser) });
	}
	if (accept(parser, "(")) {
		TRY(parse_ranks(parser, RANK_LOGIC));
		return accept(parser, ")") ? 0 : expected(parser, "')'");
	}
	const char *name = parser->at;

	while (!isdigit((unsigned char)*name) && is_word_char((unsigned char)*parser->at))
		parser->at++;
	if (parser->at == name)
		return parse_number(parser);
	return add_text_term(parser, (struct term){ .kind = TERM_FIELD }, name, parser->at - name);
}

static int compile_regex(struct term *term)
{
	term->regex = allocate(1, sizeof(*term->regex));
	if (!term->regex)
		return error_code();
	int code = regcomp(term->regex, term->text, REG_ICASE | REG_NOSUB);

	if (code == 0)
		return 0;
	free(take(term->regex));
	if (code == REG_ESPACE)
		return fail_no_memory();
	return fail(EINVAL, "'%s' is not a regular expression", term->text);
}

static bool at_quote(struct parser *parser)
{
	return peek(parser) == '"' || peek(parser) == '\'';
}

static void read_numeral(struct term *term)
{
	const char *digits = term->text + (term->text[0] == '-');
	char *end;

	errno = 0;
	term->number = strtoull(digits, &end, 0);
	term->is_numeral = isdigit((unsigned char)*digits) && !*end && !errno;
}

/* The quoted text that a test of the last term compares it with. */
static int parse_text_test(struct parser *parser, enum term_kind kind, bool negative)
{
	struct term term = { .kind = kind, .left = last_term(parser), .negative = negative };

	if (!at_quote(parser))
		return expected(parser, "a string in quotes");
	const char *text = parser->at + 1, *end = strchr(text, *parser->at);

	if (!end)
		return fail(EINVAL, "the string %.24s has no closing quote", parser->at);
	if (parser->condition->terms.items[term.left].kind != TERM_FIELD)
		return fail(EINVAL, "only a field can be compared with a string");
	parser->at = end + 1;
	TRY(add_text_term(parser, term, text, end - text));
	read_numeral(array_last(&parser->condition->terms));
	return kind == TERM_TEXT_REGEX ? compile_regex(array_last(&parser->condition->terms)) : 0;
}

/* Returns 1 if an operator of at least that rank followed the last term, and was read. */
static int parse_operator(struct parser *parser, unsigned least)
{
	struct term term = { .kind = TERM_OPERATOR, .left = last_term(parser) };

	if (least <= RANK_COMPARISON && (accept(parser, "=~") || accept(parser, "!~")))
		return parse_text_test(parser, TERM_TEXT_REGEX, parser->at[-2] == '!') ?: 1;
	if (least <= RANK_COMPARISON && accept(parser, "~"))
		return parse_text_test(parser, TERM_TEXT_GLOB, false) ?: 1;
	peek(parser);
	term.operator_id = operator_at(span_of_string(parser->at));
	if (rank_of(term.operator_id) < least)
		return 0;
	accept(parser, operator_text(term.operator_id));
	if ((term.operator_id == OP_EQUAL || term.operator_id == OP_UNEQUAL) && at_quote(parser))
		return parse_text_test(parser, TERM_TEXT_EQUAL, term.operator_id == OP_UNEQUAL)
			       ?: 1;
	TRY(parse_ranks(parser, rank_of(term.operator_id) + 1));
	term.right = last_term(parser);
	return add_term(parser, term) ?: 1;
}

static int parse_ranks(struct parser *parser, unsigned least)
{
	int result;

	if (++parser->depth > NESTING_LIMIT)
		return fail(E2BIG, "it is nested more than %d deep", NESTING_LIMIT);
	TRY(parse_operand(parser));
	while ((result = parse_operator(parser, least)) > 0)
		;
	parser->depth--;
	return result;
}

int condition_parse(struct condition *condition, const char *text)
{
	struct parser parser = { .condition = condition, .at = text };

	if (!peek(&parser))
		return 0;
	TRY(parse_ranks(&parser, RANK_LOGIC));
	return peek(&parser) ? expected(&parser, "an operator such as == or &&") : 0;
}

void condition_free(struct condition *condition)
{
	array_for_each(term, &condition->terms) {
		if (term->regex)
			regfree(term->regex);
		free(term->regex);
		free(term->text);
	}
	array_free(&condition->terms);
}
