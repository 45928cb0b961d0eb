// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/marker.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/io.h"

static int read_layout(struct marker_clock *clock, const char *directory)
{
	AUTO_FREE char *path = string_format("%s/events/header_page", directory);
	AUTO_BUFFER text = {};

	if (!path)
		return -ENOMEM;
	TRY(read_file(path, &text));
	return page_layout_parse(&clock->layout, buffer_span(&text), HOST_BIG_ENDIAN);
}

int marker_clock_open(struct marker_clock *clock, const char *directory)
{
	TRY(read_layout(clock, directory));
	clock->page = allocate(clock->layout.size, 1);
	if (!clock->page)
		return -ENOMEM;
	clock->directory = open(directory, O_PATH | O_CLOEXEC);
	clock->marker = openat(clock->directory, "trace_marker_raw", O_WRONLY | O_CLOEXEC);
	return clock->marker < 0 ? fail_errno("cannot open %s/trace_marker_raw", directory) : 0;
}

void marker_clock_close(struct marker_clock *clock)
{
	if (!clock->page)
		return;
	close_variable(&clock->marker);
	close_variable(&clock->directory);
	free(take(clock->page));
}

int marker_clock_collect(struct marker_clock *clock, unsigned cpu, uint64_t *stamps, size_t count)
{
	struct page_reader reader;
	struct page_event event;
	size_t found = 0;
	char path[64];

	/* Opened each time: a descriptor for every CPU and clock would be too many to keep. */
	snprintf(path, sizeof(path), "per_cpu/cpu%u/trace_pipe_raw", cpu);
	AUTO_CLOSE int fd = openat(clock->directory, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return fail_errno("cannot open %s of a scratch instance", path);
	while (read(fd, clock->page, clock->layout.size) > 0) {
		TRY(page_open(&reader, clock->page, &clock->layout));
		for (; page_next(&reader, &event) > 0; found++) {
			memmove(stamps, stamps + 1, (count - 1) * sizeof(*stamps));
			stamps[count - 1] = event.time;
		}
	}
	return found >= count ? 0 : fail(EAGAIN, "a clock marker on CPU %u was not recorded", cpu);
}
