// SPDX-License-Identifier: LGPL-2.1-or-later
/* Computes compiled values for one record. */
#include "base/span.h"
#include "render/value.h"

static uint64_t fault(struct evaluation *evaluation)
{
	evaluation->faulted = true;
	return 0;
}

static uint64_t load(struct evaluation *evaluation, uint64_t offset, size_t size)
{
	if (offset + size > evaluation->record.size)
		return fault(evaluation);
	return load_uint(evaluation->record.data + offset, size, evaluation->big_endian);
}

/*
 * From the start of a field's contents to the end of the record: formats index past short arrays.
 */
static struct span bytes_from(const struct field *field, struct span record)
{
	struct span contents = field_bytes(field, record);

	return contents.size ? span_from(record, contents.data - record.data) : contents;
}

static uint64_t element(const struct value *value, struct evaluation *evaluation)
{
	struct span bytes = bytes_from(value->field, evaluation->record);
	uint64_t index = value_number(value->operands[0], evaluation);
	size_t size = value->field->element_size;

	if (index >= bytes.size / size)
		return fault(evaluation);
	return load_uint(bytes.data + index * size, size, evaluation->big_endian);
}

/* vbin_printf() aligns each number to its size, but to 4 bytes at most. */
static uint64_t packed_number(size_t size, struct evaluation *evaluation)
{
	size_t at = roundup(evaluation->packed_at, MIN(size, 4));

	evaluation->packed_at = at + size;
	return load(evaluation, at, size);
}

uint64_t value_compute(const struct value *value, struct evaluation *evaluation)
{
	uint64_t left, right;

	switch (value->kind) {
	case VALUE_LOAD:
		return load(evaluation, value->number, value->size);
	case VALUE_OPERATOR:
		left = value_number(value->operands[0], evaluation);
		right = value_number(value->operands[1], evaluation);
		evaluation->faulted |= value->operator_id >= OP_DIVIDE && !right;
		return operator_apply(value->operator_id, left, right);
	case VALUE_ELEMENT:
		return element(value, evaluation);
	case VALUE_ARRAY_SIZE:
		return field_bytes(value->field, evaluation->record).size;
	case VALUE_CHOICE:
		left = value_number(value->operands[0], evaluation);
		return value_number(value->operands[left ? 1 : 2], evaluation);
	case VALUE_CALL:
		value_number(value->operands[0], evaluation);
		return 0;
	case VALUE_PACKED:
		return packed_number(value->size, evaluation);
	default:
		return value->number;
	}
}

static void add_flags(struct buffer *out, const struct value *value,
		      const struct specifier *conversion, uint64_t bits)
{
	struct span separator = {};

	for (const struct table_entry *entry = value->table;
	     entry < value->table + value->table_size; entry++) {
		if (!bits && entry->number < 0) {
			specifier_add_text(out, conversion, entry->name);
			return;
		}
		if (entry->number > 0 && (bits & entry->number) == (uint64_t)entry->number) {
			add_span(out, separator);
			specifier_add_text(out, conversion, entry->name);
			separator = value->text;
			bits &= ~entry->number;
		}
	}
	if (bits) {
		add_span(out, separator);
		add_0x(out, bits);
	}
}

static void add_symbolic(struct buffer *out, const struct value *value,
			 const struct specifier *conversion, uint64_t number)
{
	for (size_t i = 0; i < value->table_size; i++) {
		if ((uint64_t)value->table[i].number == number) {
			specifier_add_text(out, conversion, value->table[i].name);
			return;
		}
	}
	add_0x(out, number);
}

/* As many of the wanted items as the record holds. */
static struct span listed_bytes(const struct value *value, size_t item_size,
				struct evaluation *evaluation)
{
	struct span bytes = bytes_from(value->field, evaluation->record);
	uint64_t count = (uint32_t)value_number(value->operands[0], evaluation);

	evaluation->faulted |= count > bytes.size / item_size;
	return span_first(bytes, MIN(count, bytes.size / item_size) * item_size);
}

static void add_array(struct buffer *out, const struct value *value, struct evaluation *evaluation)
{
	uint64_t size = value_number(value->operands[1], evaluation);

	if (!is_integer_size(size))
		size = 1 + fault(evaluation);
	struct span bytes = listed_bytes(value, size, evaluation);

	buffer_add_char(out, '{');
	for (size_t at = 0; bytes.data && at < bytes.size; at += size) {
		buffer_add_text(out, at ? "," : "");
		add_0x(out, load_uint(bytes.data + at, size, evaluation->big_endian));
	}
	buffer_add_char(out, '}');
}

/* Byte @index of a mask, counting from its low end. */
static const uint8_t *mask_byte(struct span mask, size_t index, bool big_endian)
{
	return &mask.data[big_endian ? mask.size - 1 - index : index];
}

static void add_bitmask(struct buffer *out, struct span mask, bool big_endian)
{
	for (size_t i = mask.size; i-- > 0;) {
		add_hex_bytes(out, (struct span){ mask_byte(mask, i, big_endian), 1 }, 0);
		if (i && i % 4 == 0)
			buffer_add_char(out, ',');
	}
}

static bool mask_has(struct span mask, size_t bit, bool big_endian)
{
	return bit < 8 * mask.size && *mask_byte(mask, bit / 8, big_endian) >> bit % 8 & 1;
}

static void add_cpu_list(struct buffer *out, struct span mask, bool big_endian)
{
	for (size_t cpu = 0; cpu < 8 * mask.size; cpu++) {
		size_t first = cpu;

		if (!mask_has(mask, cpu, big_endian))
			continue;
		while (mask_has(mask, cpu + 1, big_endian))
			cpu++;
		buffer_add_text(out, out->size ? "," : "");
		buffer_add_decimal(out, first);
		if (cpu > first)
			buffer_printf(out, "-%zu", cpu);
	}
}

static void add_mask(const struct value *value, const struct specifier *conversion,
		     struct evaluation *evaluation)
{
	struct span mask = field_bytes(value->field, evaluation->record);
	struct buffer *text = &evaluation->canvas->scratch;

	evaluation->faulted |= !mask.size;
	text->size = 0;
	if (value->kind == VALUE_BITMASK)
		add_bitmask(text, mask, evaluation->big_endian);
	else
		add_cpu_list(text, mask, evaluation->big_endian);
	specifier_add_text(&evaluation->canvas->out, conversion, buffer_span(text));
}

static void add_printk_string(struct buffer *out, const struct catalog *catalog, uint64_t address)
{
	const struct printk_string *string = printk_string_at(&catalog->printk, address);

	if (string)
		buffer_add_text(out, string->text);
	else
		buffer_add_hex(out, address);
}

static struct span packed_text(struct evaluation *evaluation)
{
	struct span text = span_until_nul(span_from(evaluation->record, evaluation->packed_at));

	evaluation->packed_at += text.size + 1;
	return text;
}

void value_add_text(const struct value *value, const struct specifier *conversion,
		    struct evaluation *evaluation)
{
	struct buffer *out = &evaluation->canvas->out;

	while (value->kind == VALUE_CHOICE)
		value = value->operands[value_number(value->operands[0], evaluation) ? 1 : 2];
	switch (value->kind) {
	case VALUE_LITERAL:
		return specifier_add_text(out, conversion, value->text);
	case VALUE_FIELD:
		return specifier_add_text(out, conversion,
					  field_text(value->field, evaluation->record));
	case VALUE_PACKED:
		return specifier_add_text(out, conversion, packed_text(evaluation));
	case VALUE_PRINTK:
		return add_printk_string(out, evaluation->catalog,
					 value_number(value->operands[0], evaluation));
	case VALUE_FLAGS:
		return add_flags(out, value, conversion,
				 value_number(value->operands[0], evaluation));
	case VALUE_SYMBOLIC:
		return add_symbolic(out, value, conversion,
				    value_number(value->operands[0], evaluation));
	case VALUE_HEX:
		return add_hex_bytes(out, listed_bytes(value, 1, evaluation),
				     (char)value->text.data[0]);
	case VALUE_ARRAY:
		return add_array(out, value, evaluation);
	case VALUE_BITMASK:
	case VALUE_CPU_LIST:
		return add_mask(value, conversion, evaluation);
	default:
		value_compute(value, evaluation);
	}
}
