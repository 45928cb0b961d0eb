// SPDX-License-Identifier: LGPL-2.1-or-later
/* Histograms and synthetic events from SQL. libtracefs is the compiler. */
#pragma once

#include "base/buffer.h"

struct sql_request {
	const char *statement;
	const char *name;	  /* of the synthetic event, or NULL */
	const char *formats;	  /* a copy of tracefs to take the events from, or NULL */
	const char *instance;	  /* where the triggers go */
	const char *on_maximum;	  /* act when this column is the greatest so far */
	const char *on_change;	  /* act when this column changes */
	const char *saved_fields; /* of the second event, between commas */
	bool snapshot, trace_and_snapshot;
	bool execute; /* make the writes too: all of them, or none */
};

/* Appends to @script the shell commands that do what the statement asks. */
MUST_CHECK int sql_run(const struct sql_request *request, struct buffer *script);
