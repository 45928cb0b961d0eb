// SPDX-License-Identifier: LGPL-2.1-or-later
/* The formats of just those events that a statement mentions. */
#pragma once

#include <event-parse.h>

#include "base/base.h"

/* @directory is a copy of tracefs, or NULL for the kernel's. */
int sql_load_events(struct tep_handle *tep, const char *directory, const char *statement);
