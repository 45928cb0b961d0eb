// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes a value as %s does, with the kernel's own rules for its tables and arrays. */
#include "base/span.h"
#include "render/bitmap.h"
#include "render/value.h"

static void add_flags(struct buffer *out, const struct value *value, uint64_t bits)
{
	struct span separator = {};

	for (size_t i = 0; bits && i < value->table_size; i++) {
		const struct table_entry *entry = &value->table[i];

		if ((bits & entry->number) != entry->number)
			continue;
		add_span(out, separator);
		add_span(out, entry->name);
		separator = value->text;
		bits &= ~entry->number;
	}
	if (bits) {
		add_span(out, separator);
		add_0x(out, bits);
	}
}

static void add_symbolic(struct buffer *out, const struct value *value, uint64_t number)
{
	size_t at = 0;

	while (at < value->table_size && value->table[at].number != number)
		at++;
	if (at < value->table_size && value->table[at].name.size)
		add_span(out, value->table[at].name);
	else
		add_0x(out, number);
}

/* As many of the wanted items as the record holds. */
static struct span listed_bytes(const struct value *value, size_t item_size,
				struct evaluation *evaluation)
{
	struct span bytes = value_bytes(value->operands[0], evaluation);
	int32_t wanted = (int32_t)value_number(value->operands[1], evaluation);
	size_t count = MAX(wanted, 0);

	evaluation->faulted |= wanted < 0 || count > bytes.size / item_size;
	return span_first(bytes, MIN(count, bytes.size / item_size) * item_size);
}

static void add_array(struct buffer *out, const struct value *value, struct evaluation *evaluation)
{
	uint64_t size = value_number(value->operands[2], evaluation);

	evaluation->faulted |= !is_integer_size(size);
	size = is_integer_size(size) ? size : 1;
	struct span bytes = listed_bytes(value, size, evaluation);

	buffer_add_char(out, '{');
	for (size_t at = 0; bytes.data && at < bytes.size; at += size) {
		buffer_add_text(out, at ? "," : "");
		add_0x(out, load_uint(bytes.data + at, size, evaluation->big_endian));
	}
	buffer_add_char(out, '}');
}

static void add_mask(struct buffer *out, const struct value *value, struct evaluation *evaluation)
{
	struct span bytes = field_bytes(value->field, evaluation->record);

	evaluation->faulted |= !bytes.size;
	bitmap_add(out, bitmap_of(bytes, 8 * bytes.size, evaluation->catalog),
		   value->kind == VALUE_CPU_LIST);
}

static void add_printk_string(struct buffer *out, const struct catalog *catalog, uint64_t address)
{
	const struct printk_string *string = printk_string_at(&catalog->printk, address);

	if (string || !address)
		buffer_add_text(out, string ? string->text : "(null)");
	else
		buffer_add_hex(out, address);
}

static struct span packed_text(struct evaluation *evaluation)
{
	struct span text = span_until_nul(span_from(evaluation->record, evaluation->packed_at));

	evaluation->packed_at += text.size + 1;
	return text;
}

/* Unlike the kernel, this stops at the end of an array that has no NUL. */
static struct span text_at(const struct value *address, struct evaluation *evaluation)
{
	struct span bytes = address->kind == VALUE_LITERAL
				    ? address->text
				    : field_bytes(address->field, evaluation->record);
	const struct value *offset = address->operands[0];

	if (unlikely(offset->kind != VALUE_CONSTANT || offset->number)) {
		uint64_t skipped = value_number(offset, evaluation);

		bytes = span_from(bytes, MIN(skipped, bytes.size));
	}
	return span_until_nul(bytes);
}

static void compose_text(struct buffer *out, const struct value *value,
			 struct evaluation *evaluation)
{
	switch (value->kind) {
	case VALUE_FLAGS:
		return add_flags(out, value, value_number(value->operands[0], evaluation));
	case VALUE_SYMBOLIC:
		return add_symbolic(out, value, value_number(value->operands[0], evaluation));
	case VALUE_HEX:
		return add_hex_bytes(out, listed_bytes(value, 1, evaluation),
				     (char)value->text.data[0]);
	case VALUE_ARRAY:
		return add_array(out, value, evaluation);
	case VALUE_BITMASK:
	case VALUE_CPU_LIST:
		return add_mask(out, value, evaluation);
	default:
		return add_printk_string(out, evaluation->catalog, value_number(value, evaluation));
	}
}

void value_add_text(const struct value *value, const struct specifier *conversion,
		    struct evaluation *evaluation)
{
	struct buffer *out = &evaluation->canvas->out, *scratch = &evaluation->canvas->scratch;

	while (value->kind == VALUE_CHOICE)
		value = value->operands[value_number(value->operands[0], evaluation) ? 1 : 2];
	if (value->kind == VALUE_ADDRESS || value->kind == VALUE_LITERAL)
		return specifier_add_text(out, conversion, text_at(value, evaluation));
	if (value->kind == VALUE_PACKED)
		return specifier_add_text(out, conversion, packed_text(evaluation));
	if (likely(!conversion->width && conversion->precision == NO_PRECISION))
		return compose_text(out, value, evaluation);
	scratch->size = 0;
	compose_text(scratch, value, evaluation);
	out->failed |= scratch->failed;
	specifier_add_text(out, conversion, buffer_span(scratch));
}
