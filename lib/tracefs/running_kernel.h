// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the running kernel's BTF says. */
#pragma once

#include "file/kernel_types.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct kernel_types *running_kernel_types(void);

/* Defines those of the wanted names that the kernel or a module has. It is no failure if none does.
 */
MUST_CHECK int running_kernel_define(struct kernel_names *names);
