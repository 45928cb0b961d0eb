// SPDX-License-Identifier: LGPL-2.1-or-later
#include "export/json_values.h"

#include "base/digits.h"
#include "base/json.h"

static int make_labels(struct json_labels *labels, const struct shape *shape)
{
	buffer_add_text(&labels->names, "\"system\":");
	json_add_string(&labels->names, span_of_string(shape->system));
	buffer_add_text(&labels->names, ",\"event\":");
	json_add_string(&labels->names, span_of_string(shape->name));
	array_for_each(column, &shape->columns) {
		struct buffer *key = &labels->keys[labels->key_count++];

		json_add_string(key, span_of_string(column->field.name));
		buffer_add_char(key, ':');
		TRY(buffer_check(key));
	}
	return buffer_check(&labels->names);
}

const struct json_labels *json_labels_of(struct map *cache, const struct shape *shape)
{
	struct json_labels *labels = map_get(cache, (uintptr_t)shape);

	if (likely(labels))
		return labels;
	labels =
		map_get_or_create(cache, (uintptr_t)shape,
				  sizeof(*labels) + shape->columns.count * sizeof(labels->keys[0]));
	return labels && make_labels(labels, shape) == 0 ? labels : NULL;
}

static void release_labels(void *value)
{
	struct json_labels *labels = value;

	for (size_t i = 0; i < labels->key_count; i++)
		buffer_free(&labels->keys[i]);
	buffer_free(&labels->names);
	free(labels);
}

void json_labels_free(struct map *cache)
{
	map_free(cache, release_labels);
}

static inline void add_integer(struct buffer *out, const struct field *field, int64_t value)
{
	if (field->is_signed)
		buffer_add_signed(out, value);
	else
		buffer_add_decimal(out, value);
}

void json_add_array(struct buffer *out, const struct field *field, struct span data)
{
	struct span bytes = field_bytes(field, data);

	buffer_add_char(out, '[');
	for (size_t i = 0; i < bytes.size / field->element_size; i++) {
		if (i)
			buffer_add_char(out, ',');
		add_integer(out, field, field_element(field, bytes, i));
	}
	buffer_add_char(out, ']');
}

void json_add_fields(struct buffer *out, const struct row *row, const struct json_labels *labels)
{
	buffer_add_char(out, '{');
	for (size_t i = 0; i < labels->key_count; i++) {
		const struct column *column = &row->shape->columns.items[i];
		const struct field *field = &column->field;
		struct span data = row_data(row, column);

		if (i)
			buffer_add_char(out, ',');
		buffer_add(out, labels->keys[i].data, labels->keys[i].size);
		if (field->kind == FIELD_STRING)
			json_add_string(out, field_text(field, data));
		else if (field->kind == FIELD_ARRAY)
			json_add_array(out, field, data);
		else if (field_fits(field, data))
			add_integer(out, field, field_integer(field, data));
		else
			buffer_add_text(out, "null");
	}
	buffer_add_char(out, '}');
}

static void add_symbol(struct buffer *out, const struct row *row, uint64_t address)
{
	const struct symbol *symbol = row_symbol(row, address);

	if (symbol)
		json_add_string(out,
				(struct span){ (const uint8_t *)symbol->name, symbol->length });
	else
		buffer_add_text(out, "null");
}

static void add_symbol_array(struct buffer *out, const struct row *row, const struct field *field)
{
	struct span bytes = field_bytes(field, row->data);

	buffer_add_char(out, '[');
	for (size_t i = 0; i < bytes.size / field->element_size; i++) {
		if (i)
			buffer_add_char(out, ',');
		add_symbol(out, row, field_element(field, bytes, i));
	}
	buffer_add_char(out, ']');
}

void json_add_symbols(struct buffer *out, const struct row *row, const struct json_labels *labels)
{
	char separator = '{';

	for (size_t i = 0; i < labels->key_count; i++) {
		const struct column *column = &row->shape->columns.items[i];

		if (!column->is_code)
			continue;
		buffer_add_char(out, separator);
		separator = ',';
		buffer_add(out, labels->keys[i].data, labels->keys[i].size);
		if (column->field.kind == FIELD_ARRAY)
			add_symbol_array(out, row, &column->field);
		else
			add_symbol(out, row, field_unsigned(&column->field, row->data));
	}
	buffer_add_char(out, '}');
}
