// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/marker.h"

#include <fcntl.h>

int marker_clock_open(struct marker_clock *clock, const char *directory)
{
	clock->marker = -1;
	TRY(scratch_open(&clock->scratch, directory));
	clock->marker = openat(clock->scratch.directory, "trace_marker_raw", O_WRONLY | O_CLOEXEC);
	return clock->marker < 0 ? fail_errno("cannot open %s/trace_marker_raw", directory) : 0;
}

void marker_clock_close(struct marker_clock *clock)
{
	if (clock->scratch.page)
		close_variable(&clock->marker);
	scratch_close(&clock->scratch);
}

struct last_stamps {
	uint64_t *stamps;
	size_t count, found;
};

static int keep_stamp(const struct page_event *event, void *context)
{
	struct last_stamps *last = context;

	memmove(last->stamps, last->stamps + 1, (last->count - 1) * sizeof(*last->stamps));
	last->stamps[last->count - 1] = event->time;
	last->found++;
	return 0;
}

int marker_clock_collect(struct marker_clock *clock, unsigned cpu, uint64_t *stamps, size_t count)
{
	struct last_stamps last = { .count = count };
	/* Opened each time: a descriptor for every CPU and clock would be too many to keep. */
	AUTO_CLOSE int fd = scratch_open_cpu(&clock->scratch, cpu);

	last.stamps = stamps;
	TRY(fd);
	TRY(scratch_read(&clock->scratch, fd, keep_stamp, &last));
	/* Others are from a sample during which the thread moved. */
	return last.found == count ? 0
				   : fail(EAGAIN, "a clock marker on CPU %u was not recorded", cpu);
}
