// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/array.h"

void *array_grow(void *items, size_t *capacity, size_t item_size)
{
	size_t wanted = *capacity ? *capacity * 2 : 4;
	void *grown = reallocarray(items, wanted, item_size);

	if (!grown) {
		error_set(ENOMEM, "out of memory");
		return items;
	}
	*capacity = wanted;
	return grown;
}
