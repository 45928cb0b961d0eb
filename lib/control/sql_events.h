// SPDX-License-Identifier: LGPL-2.1-or-later
/* The formats of just those events that a statement mentions. */
#pragma once

#include <event-parse.h>

#include "base/base.h"

/* @directory is a copy of tracefs, or NULL for the kernel's. */
MUST_CHECK int sql_load_events(struct tep_handle *tep, const char *directory,
			       const char *statement);

/* Fails, naming the first word of @statement that is no keyword, alias, event or field. */
MUST_CHECK int sql_check_words(struct tep_handle *tep, const char *statement);
