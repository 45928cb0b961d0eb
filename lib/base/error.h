// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * One convention: a function that fails returns a negative errno value (or NULL), and has left
 * one line that names the cause in the calling thread's error message.
 */
#pragma once

#include "base/base.h"

#define ERROR_MESSAGE_SIZE 1024

PRINTF_LIKE(2, 3) __attribute__((cold)) void error_set(int code, const char *format, ...);
PRINTF_LIKE(1, 2) __attribute__((cold)) void error_set_errno(const char *format, ...);
PRINTF_LIKE(1, 2) __attribute__((cold)) void error_prefix(const char *format, ...);

/* The calling thread's last failure. */
const char *error_message(void);
int error_last_code(void);

/* The same code, in a form that shows compilers and analysers that it is negative. */
static inline int error_code(void)
{
	int code = error_last_code();

	return code < 0 ? code : -EIO;
}

/* return fail(EINVAL, "unknown clock '%s'", name); */
#define fail(code, ...) (error_set(code, __VA_ARGS__), -(code))
/* Appends ": " and the text of errno. */
#define fail_errno(...) (error_set_errno(__VA_ARGS__), error_code())
/* Passes on a callee's failure with "prefix: " before its message. */
#define fail_within(...) (error_prefix(__VA_ARGS__), error_code())
#define fail_no_memory() fail(ENOMEM, "out of memory")
/* For what mk/dependencies.make has left out. */
#define fail_left_out(what, feature)                                                               \
	fail(ENOTSUP, "this build of ticktrace has no %s: it was made with WITHOUT=" feature, what)

/* Returns from the calling function if @call fails. */
#define TRY(call)                                                                                  \
	do {                                                                                       \
		int try_result_ = (call);                                                          \
		if (try_result_ < 0)                                                               \
			return try_result_;                                                        \
	} while (0)

/* Drops a MUST_CHECK result, where the caller goes on the same way after a failure. */
#define IGNORE_FAILURE(call) ((void)!(call))

/* calloc, strdup and asprintf that leave an error message when they return NULL. */
MUST_CHECK void *allocate(size_t count, size_t size);
MUST_CHECK char *string_copy(const char *text);
MUST_CHECK PRINTF_LIKE(1, 2) char *string_format(const char *format, ...);
