// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Which of the kernel's functions a pattern means. A function is named as
 * available_filter_functions has it: "NAME" or "NAME [MODULE]".
 *
 * libtracefs can match them too, but only while it writes to the kernel, and it reads the whole
 * list again for each pattern.
 */
#pragma once

#include "tracefs/kernel.h"

/* Whether it has only letters, digits and "_*?.". */
bool function_is_glob(const char *pattern);

/* Whether @pattern is a command, such as "schedule:traceoff", and not a choice of functions. */
bool function_is_command(const char *pattern);
bool functions_have_command(const struct texts *patterns);

/* Fails, suggesting the nearest names, unless the kernel has such a command. */
MUST_CHECK int function_check_command(const char *command);

/*
 * Appends a line to @chosen for each of @known that matches: a glob, or a regular expression if it
 * has other characters than a glob's, either with an optional ":mod:MODULE". @module, unless it is
 * NULL, stands in for that. Fails, suggesting the nearest names, if none matches.
 */
MUST_CHECK int functions_match(const struct names *known, const char *pattern, const char *module,
			       struct buffer *chosen);

/* If the pattern is for a module that is not loaded, appends a line that the kernel holds for it.
 */
bool functions_await_module(const char *pattern, const char *module, struct buffer *chosen);

/* Replaces the contents of set_ftrace_filter or set_ftrace_notrace with such lines. */
MUST_CHECK int functions_write(const char *instance, const char *file, const char *lines);
