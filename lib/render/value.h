// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A value is one argument of a print format, as a tree with C's types. Names are resolved,
 * constants folded and tables parsed when it is built. No record can make it misbehave.
 */
#pragma once

#include "file/c_type.h"
#include "file/catalog.h"
#include "file/operator.h"
#include "render/canvas.h"
#include "render/specifier.h"

/* Of one argument or table entry. It bounds every recursion over it. */
#define OPERAND_LIMIT 1024

enum value_kind {
	/* Numbers */
	VALUE_CONSTANT,
	VALUE_LOAD,	   /* ->size bytes at the offset ->number */
	VALUE_SIGNED_LOAD, /* the same, with their sign */
	VALUE_OPERATOR,	   /* of two operands, which have one type unless it is a shift */
	VALUE_CAST,
	VALUE_BYTE_SWAP,
	VALUE_ELEMENT,	  /* what is at the first operand, which is an address or a literal */
	VALUE_ARRAY_SIZE, /* of ->field, in bytes */
	/* Either */
	VALUE_CHOICE,  /* ?: */
	VALUE_CALL,    /* of a plugin's function, which libtraceevent has to make */
	VALUE_PACKED,  /* trace_printk()'s next argument: ->size bytes, or a string if that is 0 */
	VALUE_UNKNOWN, /* only the kernel has it */
	/* Pointers: into ->field, or into ->text. A first operand counts bytes from its start. */
	VALUE_ADDRESS,
	VALUE_LITERAL,
	/* Text */
	VALUE_FLAGS,
	VALUE_SYMBOLIC,
	VALUE_HEX,   /* of an address and a count */
	VALUE_ARRAY, /* of an address, a count and a size */
	VALUE_BITMASK,
	VALUE_CPU_LIST,
};

struct table_entry {
	uint64_t number;
	struct span name;
};

#define OPERAND_COUNT 4

struct value {
	enum value_kind kind;
	enum operator_id operator_id;
	struct c_type type;
	uint8_t size;
	bool is_uncertain;	/* it has an unknown part */
	unsigned operand_total; /* all the way down */
	uint64_t number;
	const struct field *field;
	const struct value *operands[OPERAND_COUNT];
	struct span text; /* a literal, a function's name, or what goes between flags or bytes */
	const struct table_entry *table;
	size_t table_size;
};

/* Owns the values of one plan. */
struct value_pool {
	struct catalog *catalog;
	const struct event_type *type;
	ARRAY(void *) blocks;
	bool has_calls; /* only libtraceevent can print it */
};

/* Zeroed memory that lasts as long as the pool. */
void *value_pool_allocate(struct value_pool *pool, size_t size);
void value_pool_free(struct value_pool *pool);

/* These return NULL on failure, and if an operand is NULL. Each follows C's rules. */
const struct value *value_create(struct value_pool *pool, size_t operand_count, struct value value);
const struct value *value_constant(struct value_pool *pool, struct c_type type, uint64_t number);
const struct value *value_unknown(struct value_pool *pool);
const struct value *value_literal(struct value_pool *pool, struct span text);
const struct value *value_of_field(struct value_pool *pool, const struct field *field);
const struct value *value_address_of(struct value_pool *pool, const struct field *field);
const struct value *value_cast(struct value_pool *pool, struct c_type type,
			       const struct value *value);
const struct value *value_operation(struct value_pool *pool, enum operator_id id,
				    const struct value *left, const struct value *right);
const struct value *value_choice(struct value_pool *pool, const struct value *condition,
				 const struct value *yes, const struct value *no);
const struct value *value_dereference(struct value_pool *pool, const struct value *pointer);

/* One record's way through a plan. */
struct evaluation {
	struct span record;
	struct catalog *catalog;
	struct canvas *canvas;
	size_t packed_at;
	bool big_endian;
	bool faulted; /* something was out of range, or divided by zero */
	bool unknown; /* the value in hand needed what only the kernel has */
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

/* From where a pointer points to the end of the record: formats index past short arrays. */
struct span value_bytes(const struct value *value, struct evaluation *evaluation);

/* As %s prints it. */
void value_add_text(const struct value *value, const struct specifier *conversion,
		    struct evaluation *evaluation);
