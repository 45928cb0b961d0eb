// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes a trace file of what the kernel's buffers hold, and takes it out of them. */
#pragma once

#include "capture/recording.h"

struct extraction {
	/* What file to make, and the instances by name. */
	const struct plan *plan;
	bool every_instance; /* but for the top level, and those that are being recorded */
	bool snapshot;
};

int extract_buffers(const struct extraction *extraction, const struct progress *progress,
		    struct recording_result *result);
