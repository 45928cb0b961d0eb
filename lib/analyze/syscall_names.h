// SPDX-License-Identifier: LGPL-2.1-or-later
/* System call numbers differ between architectures. These are the ones that we were built for. */
#pragma once

#include "file/header.h"

/* Whether the file says that it comes from a machine with these numbers. */
bool syscall_names_fit(const struct trace_header *header);

/* NULL if there is none. */
const char *syscall_name(int64_t number);

/* The number, or a failure that suggests the nearest names. */
MUST_CHECK int syscall_number(const char *name);
