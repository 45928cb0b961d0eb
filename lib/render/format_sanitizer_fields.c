// SPDX-License-Identifier: LGPL-2.1-or-later
/* An event's fields, written out afresh for libtraceevent. */
#include "base/span.h"
#include "render/format_sanitizer.h"

/* Anything but a word's own characters and those in @also becomes '_'. */
static void add_words(struct buffer *safe, const char *text, const char *also)
{
	if (!is_safe_word(text))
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

void sanitize_fields(const struct event_type *type, unsigned id, struct buffer *safe)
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
