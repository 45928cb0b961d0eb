// SPDX-License-Identifier: LGPL-2.1-or-later
/* How tracing is set up, in the words of trace-cmd stat. */
#pragma once

#include "control/targets.h"

MUST_CHECK int status_describe(const struct targets *targets, bool with_options,
			       struct buffer *out);
