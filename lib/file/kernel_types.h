// SPDX-License-Identifier: LGPL-2.1-or-later
/* A kernel's BTF, which describes its types and its functions. libbpf parses it. */
#pragma once

#include "file/kernel_names.h"

/* Fails, saying why, in a build without libbpf. So does opening. */
MUST_CHECK int kernel_types_check_support(void);

struct kernel_types *kernel_types_open(struct span btf);

/* A module's BTF builds on the kernel's, which must outlive it. */
struct kernel_types *kernel_types_open_module(const char *path, struct kernel_types *kernel);
void kernel_types_close(struct kernel_types *types);

static inline void kernel_types_release(struct kernel_types **types)
{
	kernel_types_close(*types);
}

#define AUTO_KERNEL_TYPES CLEANUP(kernel_types_release) struct kernel_types

/* Defines the names that are wanted. */
MUST_CHECK int kernel_types_define(const struct kernel_types *types, struct kernel_names *names);

/* Call it once before the rest. Any thread may then call the next two. */
MUST_CHECK int kernel_types_index_functions(struct kernel_types *types);

struct parameter {
	const char *name;
	struct c_type type;
	bool is_enum, is_struct;
};

/* False if the function is not known, or has no such parameter. Varargs have no name. */
bool kernel_types_has_function(const struct kernel_types *types, struct span function);
bool kernel_types_parameter(const struct kernel_types *types, struct span function, size_t index,
			    struct parameter *parameter);

/* Appends "(TYPE NAME, ...)", or nothing if the function is not known. Only for trusted BTF. */
void kernel_types_add_prototype(struct kernel_types *types, struct span function,
				struct buffer *out);
