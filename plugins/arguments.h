// SPDX-License-Identifier: LGPL-2.1-or-later
/* The arguments that the function tracers record, with the names that BTF has for them. */
#pragma once

#include "render/plugin.h"

/* Loads the BTF if the record has arguments. Call it in the ordered pass. */
static inline void arguments_prepare(const struct renderer *renderer, const struct field *arguments,
				     struct span record)
{
	if (unlikely(arguments && record.size > arguments->offset))
		catalog_kernel_types(renderer->catalog);
}

/* Appends what goes between a call's parentheses. @function may be NULL. */
void arguments_add(struct buffer *out, const struct catalog *catalog, const struct symbol *function,
		   struct span registers);
