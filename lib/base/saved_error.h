// SPDX-License-Identifier: LGPL-2.1-or-later
/* A failure that has to outlast the cleaning up after it, or to cross to another thread. */
#pragma once

#include "base/error.h"

/* All zeroes is no failure. */
struct saved_error {
	int code;
	char message[ERROR_MESSAGE_SIZE];
};

static inline struct saved_error error_save(void)
{
	struct saved_error saved = { .code = error_code() };

	memcpy(saved.message, error_message(), strlen(error_message()));
	return saved;
}

/* Keeps the calling thread's failure if @result is one, and is the first. */
static inline void error_keep_first(struct saved_error *first, int result)
{
	if (result < 0 && !first->code)
		*first = error_save();
}

/* Makes it the calling thread's failure again, and returns its code. */
MUST_CHECK static inline int error_restore(const struct saved_error *saved)
{
	if (!saved->code)
		return 0;
	error_set(-saved->code, "%s", saved->message);
	return error_code();
}
