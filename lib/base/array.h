// SPDX-License-Identifier: LGPL-2.1-or-later
/* A typed, growing array. All zeroes is an empty one. */
#pragma once

#include "base/error.h"

#define ARRAY(type)                                                                                \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

/* Returns the array's storage, which has grown unless memory ran out. */
void *array_grow(void *items, size_t *capacity, size_t item_size);

/* Appends a zeroed item and gives its address, or NULL. Earlier items may move. */
#define array_push(array)                                                                          \
	({                                                                                         \
		typeof(array) pushed_ = (array);                                                   \
		size_t item_size_ = sizeof(typeof(*pushed_->items));                               \
		if (pushed_->count == pushed_->capacity)                                           \
			pushed_->items =                                                           \
				array_grow(pushed_->items, &pushed_->capacity, item_size_);        \
		(typeof(pushed_->items))(pushed_->count < pushed_->capacity                        \
						 ? memset(&pushed_->items[pushed_->count++], 0,    \
							  item_size_)                              \
						 : NULL);                                          \
	})

MUST_CHECK static inline int array_status(const void *slot)
{
	return slot ? 0 : -ENOMEM;
}

/* Appends a copy of @value, which is evaluated before the array grows. Gives 0 or -ENOMEM. */
#define array_append(array, value)                                                                 \
	array_status(({                                                                            \
		typeof(*(array)->items) value_ = (value);                                          \
		typeof((array)->items) slot_ = array_push(array);                                  \
		if (slot_)                                                                         \
			*slot_ = value_;                                                           \
		slot_;                                                                             \
	}))

/* Declares @item, a pointer to each item in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a name to declare
#define array_for_each(item, array)                                                                \
	for (typeof(&*(array)->items) item = (array)->items;                                       \
	     item && item < (array)->items + (array)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define array_last(array) (&(array)->items[(array)->count - 1])

#define array_sort(array, compare)                                                                 \
	do {                                                                                       \
		if ((array)->count)                                                                \
			qsort((array)->items, (array)->count, sizeof(typeof(*(array)->items)),     \
			      compare);                                                            \
	} while (0)

#define array_free(array)                                                                          \
	do {                                                                                       \
		free((array)->items);                                                              \
		memset(array, 0, sizeof(*(array)));                                                \
	} while (0)

/* -1, 0 or 1, for sorting. */
#define compare_values(a, b) (((a) > (b)) - ((a) < (b)))
