// SPDX-License-Identifier: LGPL-2.1-or-later
/* From what other machines have sent (companion.h) to their files. */
#pragma once

#include "capture/session.h"

/* Lists the companions in the header of the session's own file, which is to be @path. */
MUST_CHECK int companions_describe(const struct session *session, const char *path,
				   struct trace_header *header);

/* Once that file is written. Adds to @result. */
MUST_CHECK int companions_write(const struct session *session, const char *path,
				const struct progress *progress, struct recording_result *result);

/* For a session that only receives: writes its companion, if that was described, as @path. */
MUST_CHECK int companion_write_alone(const struct session *session, const char *path,
				     const struct progress *progress,
				     struct recording_result *result);
