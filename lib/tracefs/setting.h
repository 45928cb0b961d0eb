// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A tracefs file as a value that can be saved and restored. Few of the files take back the text
 * that they show, so this translates it.
 */
#pragma once

#include "tracefs/kernel.h"

/* What setting_write() must be given to bring the present state back; NULL on failure. */
char *setting_read(const char *instance, const char *file);

/* Whether a file that reads the same as before may still have changed. */
bool setting_may_mislead(const char *file);

MUST_CHECK int setting_write(const char *instance, const char *file, const char *value);

/* A file that holds a number, such as tracing_on or buffer_size_kb. */
int64_t setting_number(const char *instance, const char *file);

/* Whether @tracer keeps the worst case that it has seen, which is only to be had as text. */
bool tracer_reports_text(const char *tracer);

/* The state of an instance's snapshot buffer, which a snapshot swaps with the live one. */
enum snapshot_state {
	SNAPSHOT_FREED,
	SNAPSHOT_EMPTY,
	SNAPSHOT_IN_USE,
};

enum snapshot_state snapshot_state(const char *instance);
