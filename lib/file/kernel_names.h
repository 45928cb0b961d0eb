// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The constants and types that print formats name without defining them. BTF has them. A file of
 * ours keeps just those that its formats need, as the lines of OPTION_NAMES.
 */
#pragma once

#include "base/buffer.h"
#include "base/intern.h"
#include "file/c_type.h"

/* All zeroes is an empty one. */
struct kernel_names {
	struct intern_table wanted, known;
	bool wants_hz;
};

enum name_kind {
	NAME_CONSTANT,
	NAME_SIGNED_TYPE, /* these three have a size for a value */
	NAME_UNSIGNED_TYPE,
	NAME_STRUCT,
};

/* Adds to ->wanted the names in the print format of @format, which is a whole format file. */
MUST_CHECK int kernel_names_want(struct kernel_names *names, struct span format);

/* A name that is given two values is ambiguous, and is then not known at all. */
MUST_CHECK int kernel_names_define(struct kernel_names *names, enum name_kind kind,
				   struct span name, int64_t value);
bool kernel_names_find(const struct kernel_names *names, enum name_kind kind, struct span name,
		       int64_t *value);

void kernel_names_encode(const struct kernel_names *names, struct buffer *text);
MUST_CHECK int kernel_names_decode(struct kernel_names *names, struct span text);
void kernel_names_free(struct kernel_names *names);

/* Whether it is one of the variables that formats commonly read. Nothing need be searched for it.
 */
bool kernel_names_is_variable(struct span name);
