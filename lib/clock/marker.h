// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads a clock that only the kernel can: has it stamp markers in a scratch instance. */
#pragma once

#include "clock/scratch.h"

struct marker_clock {
	struct scratch_instance scratch;
	int marker;
};

MUST_CHECK int marker_clock_open(struct marker_clock *clock, const char *directory);
void marker_clock_close(struct marker_clock *clock);

static inline bool marker_clock_write(const struct marker_clock *clock)
{
	const uint64_t payload = 0;

	return write(clock->marker, &payload, sizeof(payload)) > 0;
}

/* Empties @cpu's buffer, and gives the stamps of its markers, of which there must be @count. */
MUST_CHECK int marker_clock_collect(struct marker_clock *clock, unsigned cpu, uint64_t *stamps,
				    size_t count);
