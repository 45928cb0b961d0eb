// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the selection of a scan has lost, besides what the records in it say. */
#pragma once

#include "timeline/scan.h"

struct scan_losses {
	/* The recorder's own count for the selected instances and CPUs; 0 if there is a window. */
	uint64_t total;
	/* Whether events were lost at times that may or may not lie in the window. */
	bool may_be_in_window;
	/* Whether a selected instance lost events that nothing counted. */
	bool is_uncounted;
};

#define LOSS_NEAR_WINDOW                                                                           \
	"the trace lost events at unknown times, some of which may lie in this window"

/* Call it after the last event. A NULL @machine stands for all. */
MUST_CHECK int scan_count_losses(const struct scan *scan, const struct machine *machine,
				 struct scan_losses *losses);
