// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A disruption is something that made an instance lose events which no counter shows, as when
 * another program clears its buffer. Each is a sentence, which is logged at once, kept in the spool
 * and stored in the file.
 */
#pragma once

#include "capture/session.h"

#define COUNT_UNKNOWN "the number of lost events is unknown"
#define WROTE_SNAPSHOT "took or cleared a snapshot"

/* Any thread may call it. In a checkpoint's copy of a session, only that file gets the line. */
PRINTF_LIKE(3, 4)
void disruption_note(const struct session *session, const struct session_instance *instance,
		     const char *format, ...);

/* Appends them, a line each. */
MUST_CHECK int disruption_read(const struct session *session,
			       const struct session_instance *instance, struct buffer *lines);
