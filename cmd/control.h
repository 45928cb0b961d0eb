// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the verbs that control the kernel's tracer share. */
#pragma once

#include "control/targets.h"
#include "verb.h"

/* -B, -a and -t, into a struct targets. */
extern const struct flag target_flags[];

/*
 * The ->apply of -B, for a verb that has a table of its own. The settings start with the targets.
 */
MUST_CHECK int flag_add_target(void *targets, const char *name, size_t detail);

/* The ->apply of -B for a verb that takes one instance. ->detail is where its name goes. */
MUST_CHECK int flag_set_instance(void *settings, const char *name, size_t offset);

/* Copies a tracefs file to standard output, as fast as the kernel fills it. */
MUST_CHECK int print_kernel_file(const char *instance, const char *file);
