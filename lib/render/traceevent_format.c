// SPDX-License-Identifier: LGPL-2.1-or-later
#include "render/traceevent_format.h"

/* Anything but a word's own characters and those in @also becomes '_'. */
static void add_words(struct buffer *safe, const char *text, const char *also)
{
	/* libtraceevent swaps some words that end like this for strings. */
	if (strstr(text, "_PR_FMT"))
		text = "_";
	for (; *text; text++) {
		bool kept = (isascii(*text) && is_word_char(*text)) || strchr(also, *text);

		buffer_add_char(safe, (char)(kept ? *text : '_'));
	}
}

static void declare_field(struct buffer *safe, const struct field *field)
{
	buffer_add_text(safe, "\tfield:");
	if (field->is_dynamic)
		buffer_add_text(safe, field->is_relative ? "__rel_loc " : "__data_loc ");
	buffer_add_text(safe, field->type[0] == '*' ? "void " : "");
	add_words(safe, field->type, " *");
	buffer_add_text(safe, field->is_dynamic ? "[] " : " ");
	add_words(safe, field->name, "");
	if (field->is_array && !field->is_dynamic)
		buffer_printf(safe, "[%u]", field->size / field->element_size);
	buffer_printf(safe, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset, field->size,
		      field->is_signed);
}

void traceevent_declare_fields(const struct event_type *type, unsigned id, struct buffer *safe)
{
	buffer_add_text(safe, "name: ");
	add_words(safe, type->name, "");
	/* libtraceevent finds every record's type by the first common_type that it was shown. */
	buffer_printf(
		safe,
		"\nID: %u\nformat:\n\tfield:unsigned short common_type;\toffset:0;\tsize:2;\n", id);
	for (size_t i = 0; i < type->common_count; i++)
		declare_field(safe, &type->fields.items[i]);
	buffer_add_char(safe, '\n');
	for (size_t i = type->common_count; i < type->fields.count; i++)
		declare_field(safe, &type->fields.items[i]);
	buffer_add_text(safe, "\nprint fmt: ");
}

/* libtraceevent ends a string at a byte that is not printable, and does not end one after \\. */
static void add_string(struct buffer *safe, struct span text, bool is_format)
{
	for (size_t i = 0; i < text.size; i++) {
		int c = text.data[i];

		if (is_format && c && strchr("\n\t\"%", c))
			buffer_add_text(safe, c == '\n'	  ? "\\n"
					      : c == '\t' ? "\\t"
					      : c == '"'  ? "\\\""
							  : "%%");
		else
			buffer_add_char(
				safe,
				(char)(isascii(c) && isprint(c) && !strchr("\"\\", c) ? c : ' '));
	}
}

static void add_quoted(struct buffer *safe, struct span text)
{
	buffer_add_char(safe, '"');
	add_string(safe, text, false);
	buffer_add_char(safe, '"');
}

static void add_field(struct buffer *safe, const char *before, const struct field *field,
		      const char *after)
{
	buffer_add_text(safe, before);
	add_words(safe, field->name, "");
	buffer_add_text(safe, after);
}

/* What the text is being written for. */
struct writer {
	const struct event_type *type;
	struct buffer *safe;
};

static bool add_number(const struct writer *writer, const struct value *value);

static bool add_enclosed(const struct writer *writer, const char *before, const struct value *value,
			 const char *after)
{
	buffer_printf(writer->safe, "%s(", before);
	bool written = add_number(writer, value);

	buffer_printf(writer->safe, ")%s", after);
	return written;
}

static bool add_load(const struct writer *writer, const struct value *value)
{
	if (value->field) {
		add_field(writer->safe, "REC->", value->field, "");
		return true;
	}
	array_for_each(field, &writer->type->fields) {
		uint64_t offset = value->number - field->offset;

		if (field->has_brackets && !field->is_dynamic && offset < field->size &&
		    value->size == field->element_size) {
			add_field(writer->safe, "((REC->", field, ")");
			buffer_printf(writer->safe, "[(%" PRIu64 ")])", offset / value->size);
			return true;
		}
	}
	return false;
}

/* Its arithmetic is not C's, so it may divide only by a constant. */
static bool add_operator(const struct writer *writer, const struct value *value)
{
	const struct value *right = value->operands[1];

	if (value->operator_id == OP_XOR ||
	    (value->operator_id >= OP_DIVIDE && (right->kind != VALUE_CONSTANT || !right->number)))
		return false;
	if (!add_enclosed(writer, "", value->operands[0], " "))
		return false;
	buffer_add_text(writer->safe, operator_text(value->operator_id));
	/* Behind a cast, a divisor is not folded as it is parsed. */
	return add_enclosed(writer, value->operator_id >= OP_DIVIDE ? " (u64)" : " ", right, "");
}

static bool is_field_start(const struct value *value)
{
	return value->kind == VALUE_ADDRESS && value->operands[0]->kind == VALUE_CONSTANT &&
	       !value->operands[0]->number;
}

/* libtraceevent takes an array of variable size only among the event's own fields. */
static bool add_address(const struct writer *writer, const struct value *value,
			const char *accessor)
{
	const struct field *field = value->field;

	if (field->is_dynamic)
		add_field(writer->safe, accessor, field, ")");
	else
		add_field(writer->safe, "REC->", field, "");
	return (size_t)(field - writer->type->fields.items) >= writer->type->common_count;
}

static bool add_call(const struct writer *writer, const struct value *call)
{
	/* Of libtraceevent's own functions, this one follows a pointer. */
	bool needs_pointer = span_is(call->text, "scsi_trace_parse_cdb");

	buffer_printf(writer->safe, "%.*s(", (int)call->text.size, call->text.data);
	for (size_t i = 0; i < OPERAND_COUNT && call->operands[i]; i++) {
		const struct value *argument = call->operands[i];
		bool is_pointer = is_field_start(argument) && argument->field->is_dynamic;

		buffer_add_text(writer->safe, i ? "," : "");
		if (needs_pointer && i == 1 && !is_pointer)
			return false;
		if (argument->kind == VALUE_LITERAL)
			add_quoted(writer->safe, argument->text);
		else if (is_field_start(argument)
				 ? !add_address(writer, argument,
						argument->field->kind == FIELD_STRING &&
								!needs_pointer
							? "__get_str("
							: "__get_dynamic_array(")
				 : !add_enclosed(writer, "", argument, ""))
			return false;
	}
	buffer_add_char(writer->safe, ')');
	return true;
}

static bool add_number(const struct writer *writer, const struct value *value)
{
	static const char *const casts[] = { [1] = "(u8)", [2] = "(u16)", [4] = "(u32)", [8] = "" };

	switch (value->kind) {
	case VALUE_CONSTANT:
		buffer_printf(writer->safe, "0x%" PRIx64, value->number);
		return true;
	case VALUE_LOAD:
	case VALUE_SIGNED_LOAD:
		return add_load(writer, value);
	case VALUE_OPERATOR:
		return add_operator(writer, value);
	case VALUE_CAST:
		return add_enclosed(writer, casts[value->type.size], value->operands[0], "");
	case VALUE_ARRAY_SIZE:
		return add_address(writer, value, "__get_dynamic_array_len(");
	case VALUE_CHOICE:
		return add_enclosed(writer, "", value->operands[0], " ? ") &&
		       add_enclosed(writer, "", value->operands[1], " : ") &&
		       add_enclosed(writer, "", value->operands[2], "");
	default:
		return value->kind == VALUE_CALL && add_call(writer, value);
	}
}

/* A number on which safety depends must be one that libtraceevent gets just as the plan did. */
static bool add_count(const struct writer *writer, const struct value *count, const char *after)
{
	bool is_plain = count->kind == VALUE_CONSTANT || count->kind == VALUE_ARRAY_SIZE ||
			(count->kind <= VALUE_SIGNED_LOAD && count->field);

	return is_plain && add_enclosed(writer, "", count, after);
}

static bool add_table(const struct writer *writer, const struct value *value)
{
	bool written = add_enclosed(
		writer, value->kind == VALUE_FLAGS ? "__print_flags(" : "__print_symbolic(",
		value->operands[0], ",");

	if (value->kind == VALUE_FLAGS) {
		add_quoted(writer->safe, value->text);
		buffer_add_char(writer->safe, ',');
	}
	for (size_t i = 0; i < value->table_size; i++) {
		buffer_printf(writer->safe, "{0x%" PRIx64 ",", value->table[i].number);
		add_quoted(writer->safe, value->table[i].name);
		buffer_add_text(writer->safe, "},");
	}
	buffer_add_char(writer->safe, ')');
	return written;
}

static bool add_listing(const struct writer *writer, const struct value *value)
{
	bool is_array = value->kind == VALUE_ARRAY;

	buffer_add_text(writer->safe, is_array		 ? "__print_array("
				      : value->text.size ? "__print_hex("
							 : "__print_hex_str(");
	if (!is_field_start(value->operands[0]) ||
	    !add_address(writer, value->operands[0], "__get_dynamic_array("))
		return false;
	buffer_add_char(writer->safe, ',');
	return add_count(writer, value->operands[1], is_array ? "," : ")") &&
	       (!is_array || add_count(writer, value->operands[2], ")"));
}

static bool add_text(const struct writer *writer, const struct value *value);

/* It may take another branch than the plan did, so neither may be one that the plan must check. */
static bool add_text_choice(const struct writer *writer, const struct value *value)
{
	bool written = add_enclosed(writer, "", value->operands[0], " ? (");

	for (int i = 1; i <= 2; i++) {
		written = written && value->operands[i]->kind < VALUE_HEX &&
			  add_text(writer, value->operands[i]);
		buffer_add_text(writer->safe, i == 1 ? ") : (" : ")");
	}
	return written;
}

static bool add_text(const struct writer *writer, const struct value *value)
{
	switch (value->kind) {
	case VALUE_LITERAL:
		add_quoted(writer->safe, value->text);
		return value->operands[0]->kind == VALUE_CONSTANT && !value->operands[0]->number;
	case VALUE_ADDRESS:
		return is_field_start(value) && add_address(writer, value, "__get_str(");
	case VALUE_FLAGS:
	case VALUE_SYMBOLIC:
		return add_table(writer, value);
	case VALUE_HEX:
	case VALUE_ARRAY:
		return add_listing(writer, value);
	case VALUE_BITMASK:
	case VALUE_CPU_LIST:
		return add_address(writer, value,
				   value->kind == VALUE_BITMASK ? "__get_bitmask("
								: "__get_cpumask(");
	case VALUE_CHOICE:
		return add_text_choice(writer, value);
	default:
		return (value->kind == VALUE_CALL || (value->kind == VALUE_LOAD && value->field)) &&
		       add_number(writer, value);
	}
}

static void add_conversion(struct buffer *safe, const struct specifier *conversion)
{
	static const char *const sizes[] = { "hh", "h", "", "l", "ll" };

	buffer_printf(safe, "%%%s%s%s%s", conversion->left ? "-" : "", conversion->plus ? "+" : "",
		      conversion->alternate ? "#" : "", conversion->zero ? "0" : "");
	if (conversion->width_is_argument || conversion->width)
		buffer_printf(safe, conversion->width_is_argument ? "*" : "%d", conversion->width);
	if (conversion->precision != NO_PRECISION)
		buffer_printf(safe, conversion->precision_is_argument ? ".*" : ".%d",
			      conversion->precision);
	buffer_printf(safe, "%s%c%s", sizes[conversion->longs + 2], conversion->letter,
		      conversion->extension);
}

static bool add_arguments(const struct writer *writer, const struct step *step)
{
	buffer_add_char(writer->safe, ',');
	/* It takes one * at most, and has no bounds on what %p extensions read. */
	if ((step->width && step->precision) ||
	    ((step->width || step->precision) &&
	     !add_count(writer, step->width ?: step->precision, ",")))
		return false;
	if (step->kind == STEP_BYTES)
		return !step->width && !step->precision &&
		       strchr("MmIiU", step->conversion.extension[0]) &&
		       is_field_start(step->value) &&
		       add_address(writer, step->value, "__get_dynamic_array(");
	return step->kind == STEP_TEXT ? add_text(writer, step->value)
				       : add_number(writer, step->value);
}

bool traceevent_write_format(const struct render_plan *plan, struct buffer *safe)
{
	struct writer writer = { .type = plan->pool.type, .safe = safe };

	buffer_add_char(safe, '"');
	array_for_each(step, &plan->steps) {
		add_string(safe, (struct span){ step->before->text, step->before->size }, true);
		if (step->value)
			add_conversion(safe, &step->conversion);
	}
	buffer_add_char(safe, '"');
	array_for_each(step, &plan->steps) {
		if (step->value && !add_arguments(&writer, step))
			return false;
	}
	return true;
}
