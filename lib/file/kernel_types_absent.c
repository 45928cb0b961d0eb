// SPDX-License-Identifier: LGPL-2.1-or-later
/* In place of kernel_types.c, in a build without libbpf. Nothing opens, so the rest is not called.
 */
#include "file/kernel_types.h"

int kernel_types_check_support(void)
{
	return fail_left_out("libbpf, and reads no BTF", "btf");
}

struct kernel_types *kernel_types_open(struct span btf)
{
	IGNORE_FAILURE(kernel_types_check_support());
	return NULL;
}

struct kernel_types *kernel_types_open_module(const char *path, struct kernel_types *kernel)
{
	return kernel_types_open((struct span){});
}

void kernel_types_close(struct kernel_types *types)
{
}

int kernel_types_define(const struct kernel_types *types, struct kernel_names *names)
{
	return kernel_types_check_support();
}

int kernel_types_index_functions(struct kernel_types *types)
{
	return kernel_types_check_support();
}

bool kernel_types_has_function(const struct kernel_types *types, struct span function)
{
	return false;
}

bool kernel_types_parameter(const struct kernel_types *types, struct span function, size_t index,
			    struct parameter *parameter)
{
	return false;
}

void kernel_types_add_prototype(struct kernel_types *types, struct span function,
				struct buffer *out)
{
}
