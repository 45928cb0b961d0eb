// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes a trace file of what the kernel's buffers hold, and takes it out of them. */
#pragma once

#include "capture/recording.h"

struct extraction {
	const struct plan *plan; /* names the instances */
	const struct destination *destination;
	bool every_instance; /* but for the top level, and those that are being recorded */
	bool snapshot;
	bool as_events;	     /* even from a latency tracer */
	bool prefers_events; /* the same, unless the plan names that tracer */
};

MUST_CHECK int extract_buffers(const struct extraction *extraction, const struct progress *progress,
			       struct recording_result *result);
