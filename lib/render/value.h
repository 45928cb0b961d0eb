// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The arguments of a print format, compiled from libtraceevent's tree: names are resolved,
 * constants folded and tables parsed. Results are libtraceevent's, but no record can make them
 * misbehave.
 */
#pragma once

#include "file/catalog.h"
#include "file/operator.h"
#include "render/canvas.h"
#include "render/specifier.h"

struct tep_event;
struct tep_print_arg;

enum value_kind {
	/* Numbers */
	VALUE_CONSTANT,
	VALUE_LOAD,	  /* ->size bytes at the offset ->number */
	VALUE_OPERATOR,	  /* of two operands */
	VALUE_ELEMENT,	  /* of ->field, at the first operand */
	VALUE_ARRAY_SIZE, /* of ->field, in bytes */
	/* Either */
	VALUE_CHOICE, /* ?: */
	VALUE_CALL,   /* of a plugin's function, which libtraceevent has to make */
	VALUE_PACKED, /* trace_printk()'s next argument: ->size bytes, or a string if that is 0 */
	/* Text */
	VALUE_LITERAL,
	VALUE_FIELD,
	VALUE_PRINTK, /* the kernel's string at the address in the first operand */
	VALUE_FLAGS,
	VALUE_SYMBOLIC,
	VALUE_HEX,
	VALUE_ARRAY,
	VALUE_BITMASK,
	VALUE_CPU_LIST,
};

struct table_entry {
	int64_t number; /* -1 for a name that only the kernel knows */
	struct span name;
};

struct value {
	enum value_kind kind;
	enum operator_id operator_id;
	uint8_t size;
	uint64_t number;
	const struct field *field;
	const struct value *operands[3];
	struct span text; /* the literal, or what goes between flags or bytes */
	const struct table_entry *table;
	size_t table_size;
};

/* Owns the values of one plan. They point into libtraceevent's tree, which must outlive them. */
struct value_pool {
	struct catalog *catalog;
	const struct event_type *type;
	struct tep_event *event;
	ARRAY(void *) blocks;
	unsigned symbols_searched;
	bool has_calls;	 /* only libtraceevent can print it */
	bool is_too_odd; /* libtraceevent would misread the record */
};

/* Zeroed memory that lasts as long as the pool. Like the next four, NULL on failure. */
void *value_pool_allocate(struct value_pool *pool, size_t size);
const struct value *value_create(struct value_pool *pool, struct value value);
const struct value *value_compile_number(struct value_pool *pool, const struct tep_print_arg *arg);
const struct value *value_compile_count(struct value_pool *pool, const struct tep_print_arg *arg);
const struct value *value_compile_text(struct value_pool *pool, const struct tep_print_arg *arg);
void value_pool_free(struct value_pool *pool);

const struct tep_print_arg *argument_without_casts(const struct tep_print_arg *arg);

/* The field that @arg is, or that it takes the contents of; else NULL. */
const struct field *argument_field(const struct event_type *type, const struct tep_print_arg *arg);

/* One record's way through a plan. */
struct evaluation {
	struct span record;
	struct catalog *catalog;
	struct canvas *canvas;
	size_t packed_at;
	bool big_endian;
	bool faulted; /* something was out of range, or divided by zero */
};

uint64_t value_compute(const struct value *value, struct evaluation *evaluation);

ALWAYS_INLINE uint64_t value_number(const struct value *value, struct evaluation *evaluation)
{
	if (likely(value->kind == VALUE_LOAD &&
		   value->number + value->size <= evaluation->record.size))
		return load_uint(evaluation->record.data + value->number, value->size,
				 evaluation->big_endian);
	return value_compute(value, evaluation);
}

void value_add_text(const struct value *value, const struct specifier *conversion,
		    struct evaluation *evaluation);
