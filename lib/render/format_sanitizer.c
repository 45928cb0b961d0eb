// SPDX-License-Identifier: LGPL-2.1-or-later
#include "render/format_sanitizer.h"

#include "base/span.h"
#include "file/operator.h"

/* Of one argument or table entry. It bounds every recursion over it, libtraceevent's too. */
#define OPERAND_LIMIT 1024
#define WORD_LIMIT 128
#define STRING_LIMIT 4000

struct reader {
	const struct format_sanitizer *sanitizer;
	struct span rest;
	struct buffer *out;
	unsigned operands;
	bool in_table; /* where libtraceevent computes the value as it parses */
};

struct word {
	char text[WORD_LIMIT];
};

static int read_expression(struct reader *reader);
static int read_operand(struct reader *reader);

static int peek(struct reader *reader)
{
	while (reader->rest.size && isspace(reader->rest.data[0]))
		reader->rest = span_from(reader->rest, 1);
	return reader->rest.size ? reader->rest.data[0] : 0;
}

static bool accept(struct reader *reader, const char *text)
{
	return peek(reader) && span_skip(&reader->rest, text);
}

static int unexpected(struct reader *reader)
{
	if (!peek(reader))
		return fail(EINVAL, "it ends too early");
	return fail(EINVAL, "it has C that only the kernel can run, at '%.*s'",
		    (int)MIN(reader->rest.size, 20), reader->rest.data);
}

static int expect(struct reader *reader, const char *text)
{
	return accept(reader, text) ? 0 : unexpected(reader);
}

static void emit(struct reader *reader, const char *text)
{
	buffer_add_text(reader->out, text);
}

static int pass(struct reader *reader, const char *text)
{
	emit(reader, text);
	return expect(reader, text);
}

static int read_word(struct reader *reader, struct word *word)
{
	size_t length = 0;

	for (peek(reader); length < reader->rest.size && is_word_char(reader->rest.data[length]);)
		length++;
	if (!length || length >= WORD_LIMIT)
		return unexpected(reader);
	*(char *)mempcpy(word->text, reader->rest.data, length) = 0;
	if (!is_safe_word(word->text))
		return unexpected(reader);
	reader->rest = span_from(reader->rest, length);
	return 0;
}

/* Joins adjacent strings into @text. */
static int read_strings(struct reader *reader, struct buffer *text)
{
	TRY(expect(reader, "\""));
	do {
		size_t end = 0;

		while (end < reader->rest.size && reader->rest.data[end] != '"')
			end += reader->rest.data[end] == '\\' ? 2 : 1;
		if (end >= reader->rest.size)
			return fail(EINVAL, "a string is not closed");
		buffer_add(text, reader->rest.data, end);
		reader->rest = span_from(reader->rest, end + 1);
	} while (accept(reader, "\""));
	return text->size < STRING_LIMIT ? buffer_check(text) : fail(E2BIG, "a string is too long");
}

/* libtraceevent ends a string at a byte that is not printable, and does not end one after \\. */
static void emit_string(struct reader *reader, struct span text, bool is_format)
{
	emit(reader, "\"");
	for (size_t i = 0; text.data && i < text.size; i++) {
		bool safe =
			(isascii(text.data[i]) && isprint(text.data[i])) || text.data[i] == '\n';

		if (is_format && text.data[i] == '\t')
			emit(reader, "\\t");
		else
			buffer_add_char(reader->out, (char)(safe ? text.data[i] : ' '));
	}
	emit(reader, text.data && text.size && text.data[text.size - 1] == '\\' ? " \"" : "\"");
}

static int read_string(struct reader *reader)
{
	AUTO_BUFFER text = {};

	TRY(read_strings(reader, &text));
	emit_string(reader, buffer_span(&text), false);
	return 0;
}

/* As a number, because libtraceevent 1.7 takes it for a string. */
static int read_character(struct reader *reader)
{
	bool escaped = span_skip(&reader->rest, "\\");
	int c = reader->rest.size ? reader->rest.data[0] : 0;

	reader->rest = span_from(reader->rest, 1);
	if (escaped && (c == '0' || c == 'n' || c == 't'))
		c = c == '0' ? 0 : c == 'n' ? '\n' : '\t';
	buffer_printf(reader->out, "%d", c);
	return expect(reader, "'");
}

static int read_field_name(struct reader *reader, const struct field **field)
{
	struct word name;

	TRY(read_word(reader, &name));
	*field = event_type_field(reader->sanitizer->type, name.text);
	return *field ? 0 : fail(EINVAL, "it uses a field '%s' that the event lacks", name.text);
}

static bool accept_record(struct reader *reader)
{
	/*
	 * A field's address serves %pU and the like, to which libtraceevent gives the field itself.
	 */
	return accept(reader, "REC->") || accept(reader, "(REC)->") || accept(reader, "&REC->");
}

/*
 * Reads words and stars up to ')' into @name, and returns how many. If that is not what follows, 0.
 */
static size_t read_type_name(struct reader *reader, struct buffer *name)
{
	struct word word;
	size_t count = 0;

	for (; is_word_char(peek(reader)) && !isdigit(peek(reader)); count++) {
		if (read_word(reader, &word) < 0 || streq(word.text, "REC"))
			return 0;
		buffer_printf(name, "%s%s", count ? " " : "", word.text);
	}
	if (count && peek(reader) == '*') {
		while (accept(reader, "*") || accept(reader, "const"))
			count++;
		buffer_add_text(name, " *");
	}
	return accept(reader, ")") ? count : 0;
}

/* As a number, because libtraceevent 1.7.1 frees twice on sizeof. */
static int read_sizeof(struct reader *reader)
{
	AUTO_BUFFER name = {};
	const struct field *field;
	size_t size = 0;

	if (accept_record(reader)) {
		TRY(read_field_name(reader, &field));
		TRY(expect(reader, ")"));
		size = field->size;
	} else if (read_type_name(reader, &name)) {
		size = size_of_c_type(buffer_text(&name), reader->sanitizer->long_size);
	}
	buffer_printf(reader->out, "%zu", size);
	return size ? 0 : fail(EINVAL, "it needs the size of '%s'", buffer_text(&name));
}

/* In parentheses: in many places libtraceevent takes one operand only. */
static int read_enclosed(struct reader *reader, int (*read)(struct reader *reader))
{
	emit(reader, "(");
	TRY(read(reader));
	emit(reader, ")");
	return 0;
}

static int read_pointer(struct reader *reader);

/* Returns their number. The one at @pointer_at (counting from 1) must point into the record. */
static int read_arguments(struct reader *reader, int pointer_at)
{
	int count = 0;

	do {
		emit(reader, count++ ? "," : "");
		TRY(read_enclosed(reader, count == pointer_at ? read_pointer : read_expression));
	} while (accept(reader, ","));
	return expect(reader, ")") ?: count;
}

static int read_table_entry(struct reader *reader)
{
	emit(reader, "{");
	TRY(read_enclosed(reader, read_expression));
	TRY(pass(reader, ","));
	TRY(read_enclosed(reader, read_expression));
	TRY(pass(reader, "}"));
	emit(reader, ",");
	return 0;
}

/* What follows __print_symbolic( or, with a separator, __print_flags(. */
static int read_table(struct reader *reader, bool has_separator)
{
	emit(reader, has_separator ? "__print_flags(" : "__print_symbolic(");
	TRY(read_enclosed(reader, read_expression));
	if (has_separator) {
		TRY(pass(reader, ","));
		TRY(read_string(reader));
	}
	unsigned operands = reader->operands;

	emit(reader, ",");
	reader->in_table = true;
	while (accept(reader, ",") && accept(reader, "{")) {
		reader->operands = operands;
		if (!accept(reader, "}"))
			TRY(read_table_entry(reader));
	}
	reader->in_table = false;
	return pass(reader, ")");
}

static bool is_listed(const char *list, const char *word)
{
	char padded[WORD_LIMIT + 2];

	stpcpy(stpcpy(stpcpy(padded, " "), word), " ");
	return strstr(list, padded);
}

static int read_dynamic_field(struct reader *reader, const char *function)
{
	const struct event_type *type = reader->sanitizer->type;
	const struct field *field;

	TRY(read_field_name(reader, &field));
	if (!field->is_dynamic || (size_t)(field - type->fields.items) < type->common_count)
		return fail(EINVAL, "it takes '%s' for a field of variable size", field->name);
	buffer_printf(reader->out, "%s(%s", function, field->name);
	return pass(reader, ")");
}

static int read_pointer(struct reader *reader)
{
	AUTO_BUFFER cast = {};

	if (accept(reader, "(") && !read_type_name(reader, &cast))
		return unexpected(reader);
	TRY(expect(reader, "__get_dynamic_array("));
	return read_dynamic_field(reader, "__get_dynamic_array");
}

/* Calls that mean the same as something that libtraceevent knows. */
static const struct rewrite {
	const char *name;
	int argument_count;
	const char *before, *after; /* the arguments; none are kept if ->after is NULL */
} rewrites[] = {
	{ "__print_hex", 2, "__print_hex(", ")" },
	{ "__print_hex_str", 2, "__print_hex_str(", ")" },
	{ "__print_array", 3, "__print_array(", ")" },
	{ "__print_u8_array", 2, "__print_array(", ",1)" },
	{ "__print_u16_array", 2, "__print_array(", ",2)" },
	{ "__print_u32_array", 2, "__print_array(", ",4)" },
	{ "__print_u64_array", 2, "__print_array(", ",8)" },
	{ "__print_ns_to_secs", 1, "(", "/(u64)(1000000000))" },
	{ "__print_ns_without_secs", 1, "(", "%(u64)(1000000000))" },
	{ "yesno", 1, "(", "?\"yes\":\"no\")" },
	{ "onoff", 1, "(", "?\"on\":\"off\")" },
	{ "str_yes_no", 1, "(", "?\"yes\":\"no\")" },
	{ "str_on_off", 1, "(", "?\"on\":\"off\")" },
	/* The kernel's byte swaps spell the swap out for a constant, and call these otherwise. */
	{ "__builtin_constant_p", 1, "1" },
	{ "__fswab16", 1, "0" },
	{ "__fswab32", 1, "0" },
	{ "__fswab64", 1, "0" },
};

static int read_rewritten(struct reader *reader, const struct rewrite *rewrite)
{
	emit(reader, rewrite->before);
	size_t start = reader->out->size;
	int count = read_arguments(reader, 0);

	TRY(count);
	if (rewrite->after)
		emit(reader, rewrite->after);
	else
		reader->out->size = start;
	return count == rewrite->argument_count ? 0
						: fail(EINVAL, "it misuses %s()", rewrite->name);
}

static int read_builtin_expect(struct reader *reader)
{
	struct word likelihood;

	TRY(read_enclosed(reader, read_expression));
	TRY(expect(reader, ","));
	TRY(read_word(reader, &likelihood));
	return expect(reader, ")");
}

static int read_plugin_call(struct reader *reader, const char *name)
{
	const struct format_sanitizer *sanitizer = reader->sanitizer;

	/* Of libtraceevent's own plugins, these two follow a pointer. */
	int pointer_at = streq(name, "__le16_to_cpup")	       ? 1
			 : streq(name, "scsi_trace_parse_cdb") ? 2
							       : 0;

	buffer_printf(reader->out, "%s(", name);
	int count = read_arguments(reader, pointer_at);

	emit(reader, ")");
	if (count > 0 && sanitizer->has_function(sanitizer->context, name, count))
		return 0;
	return fail(EINVAL, "it calls %s()", name);
}

/* What follows "@name(". */
static int read_call(struct reader *reader, const char *name)
{
	if (streq(name, "sizeof"))
		return read_sizeof(reader);
	if (reader->in_table)
		return fail(EINVAL, "it calls %s() in a table", name);
	if (is_listed(" __print_flags __print_flags_u64 __print_symbolic __print_symbolic_u64 ",
		      name))
		return read_table(reader, strstr(name, "flags"));
	if (is_listed(
		    " __get_str __get_rel_str __get_bitmask __get_rel_bitmask __get_cpumask"
		    " __get_rel_cpumask __get_dynamic_array __get_rel_dynamic_array __get_sockaddr"
		    " __get_sockaddr_rel __get_dynamic_array_len __get_rel_dynamic_array_len ",
		    name))
		return read_dynamic_field(reader, name);
	if (streq(name, "__builtin_expect"))
		return read_builtin_expect(reader);
	for (size_t i = 0; i < ARRAY_SIZE(rewrites); i++) {
		if (streq(name, rewrites[i].name))
			return read_rewritten(reader, &rewrites[i]);
	}
	return read_plugin_call(reader, name);
}

static int read_primary(struct reader *reader)
{
	const struct field *field;
	struct word word;

	if (!reader->in_table && accept_record(reader)) {
		TRY(read_field_name(reader, &field));
		buffer_printf(reader->out, "REC->%s", field->name);
		return 0;
	}
	if (accept(reader, "("))
		return read_enclosed(reader, read_expression) ?: expect(reader, ")");
	if (accept(reader, "'"))
		return read_character(reader);
	if (peek(reader) == '"')
		return read_string(reader);
	TRY(read_word(reader, &word));
	if (streq(word.text, "REC"))
		return unexpected(reader);
	if (accept(reader, "("))
		return read_call(reader, word.text);
	emit(reader, word.text);
	return 0;
}

/* Written ((array)[(index)]): after ?: or another index, a bare one crashes libtraceevent. */
static int read_indexed(struct reader *reader)
{
	struct buffer *out = reader->out;
	size_t start = out->size;

	emit(reader, "  ");
	TRY(read_primary(reader));
	if (reader->in_table || !accept(reader, "["))
		return 0;
	TRY(buffer_check(out));
	memset(out->data + start, '(', 2);
	emit(reader, ")[");
	TRY(read_enclosed(reader, read_expression));
	emit(reader, "])");
	return expect(reader, "]");
}

/* Returns 1 if a cast came next, and was read with its operand. */
static int read_cast(struct reader *reader)
{
	struct span start = reader->rest;
	AUTO_BUFFER name = {};
	size_t words = accept(reader, "(") ? read_type_name(reader, &name) : 0;
	int next = peek(reader);

	/*
	 * A lone word before + or - may be a type or a value. libtraceevent takes it for a value.
	 */
	if (words > 1 || (words && next && (is_word_char(next) || strchr("(\"'~", next)))) {
		buffer_printf(reader->out, "(%s)", buffer_text(&name));
		return read_enclosed(reader, read_operand) ?: 1;
	}
	reader->rest = start;
	return 0;
}

static int read_operand(struct reader *reader)
{
	int sign = peek(reader);

	if (++reader->operands > OPERAND_LIMIT)
		return fail(E2BIG, "an argument has more than %d operands", OPERAND_LIMIT);
	if (sign && strchr(reader->in_table ? "~+-" : "~+-!", sign)) {
		buffer_printf(reader->out, " %c", sign);
		reader->rest = span_from(reader->rest, 1);
		return read_operand(reader);
	}
	int result = read_cast(reader);

	return result ? MIN(result, 0) : read_indexed(reader);
}

static int read_right_side(struct reader *reader, enum operator_id id)
{
	if (reader->in_table && (id >= OP_MULTIPLY || id == OP_XOR))
		return unexpected(reader);
	accept(reader, operator_text(id));
	buffer_printf(reader->out, " %s ", operator_text(id));
	if (id != OP_DIVIDE && id != OP_REMAINDER)
		return read_operand(reader);
	/* Behind a cast, a divisor is not folded as it is parsed, so it may be 0. */
	emit(reader, "(u64)");
	return read_enclosed(reader, read_operand);
}

static int read_expression(struct reader *reader)
{
	TRY(read_operand(reader));
	for (;;) {
		peek(reader);
		enum operator_id id = operator_at(reader->rest);

		if (id != OP_NONE) {
			TRY(read_right_side(reader, id));
			continue;
		}
		if (reader->in_table || !accept(reader, "?"))
			return 0;
		emit(reader, " ? ");
		TRY(read_expression(reader));
		TRY(pass(reader, ":"));
		TRY(read_operand(reader));
	}
}

int sanitize_print_format(const struct format_sanitizer *sanitizer, struct buffer *format,
			  struct buffer *safe)
{
	struct reader reader = { .sanitizer = sanitizer,
				 .rest = sanitizer->type->print_format,
				 .out = safe };

	TRY(read_strings(&reader, format));
	emit_string(&reader, buffer_span(format), true);
	while (peek(&reader)) {
		reader.operands = 0;
		TRY(pass(&reader, ","));
		TRY(read_expression(&reader));
	}
	return buffer_check(safe);
}
