// SPDX-License-Identifier: LGPL-2.1-or-later
/* A row's fields and symbols as JSON objects, for jsonl's lines and for csv's cells. */
#pragma once

#include "present/json.h"
#include "rows/rows.h"

/* What is the same in every row of a shape, encoded once. */
struct json_labels {
	struct buffer names; /* the members system and event */
	size_t key_count;
	struct buffer keys[]; /* of its fields */
};

/* @cache starts as zeroes, and ends with json_labels_free(). */
const struct json_labels *json_labels_of(struct map *cache, const struct shape *shape);
void json_labels_free(struct map *cache);

/* These two append the members of an object, without its braces. */
void json_add_fields(struct buffer *out, const struct row *row, const struct json_labels *labels);
/* The names of the functions whose addresses are in the row, under the keys of their fields. */
void json_add_symbols(struct buffer *out, const struct row *row, const struct json_labels *labels);

/* Appends an array field as a JSON array of numbers. */
void json_add_array(struct buffer *out, const struct field *field, struct span data);
