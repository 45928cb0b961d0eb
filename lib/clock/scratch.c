// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/scratch.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/io.h"

/* Many times what a buffer holds, in case another program has set a flood of events loose in it. */
#define PAGE_LIMIT 4096

int scratch_open(struct scratch_instance *scratch, const char *directory)
{
	AUTO_FREE char *path = string_format("%s/events/header_page", directory);
	AUTO_BUFFER text = {};

	if (!path)
		return -ENOMEM;
	TRY(read_file(path, &text));
	TRY(page_layout_parse(&scratch->layout, buffer_span(&text), HOST_BIG_ENDIAN));
	scratch->page = allocate(scratch->layout.size, 1);
	if (!scratch->page)
		return -ENOMEM;
	scratch->directory = open(directory, O_PATH | O_CLOEXEC);
	return scratch->directory < 0 ? fail_errno("cannot open %s", directory) : 0;
}

void scratch_close(struct scratch_instance *scratch)
{
	if (!scratch->page)
		return;
	close_variable(&scratch->directory);
	free(take(scratch->page));
}

int scratch_open_cpu(const struct scratch_instance *scratch, unsigned cpu)
{
	char path[64];

	snprintf(path, sizeof(path), "per_cpu/cpu%u/trace_pipe_raw", cpu);
	int fd = openat(scratch->directory, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? fail_errno("cannot open %s of a scratch instance", path) : fd;
}

static int read_page(const struct scratch_instance *scratch, scratch_visitor visit, void *context)
{
	struct page_reader reader;
	struct page_event event;
	int status;

	TRY(page_open(&reader, scratch->page, &scratch->layout));
	while ((status = page_next(&reader, &event)) > 0)
		TRY(visit(&event, context));
	return reader.lost ? fail(EAGAIN, "a scratch instance has lost events") : status;
}

int scratch_read(const struct scratch_instance *scratch, int fd, scratch_visitor visit,
		 void *context)
{
	int result = 0;

	for (int pages = 0; read(fd, scratch->page, scratch->layout.size) > 0; pages++) {
		int status = read_page(scratch, visit, context);

		result = result ?: status;
		if (pages == PAGE_LIMIT)
			return fail(EAGAIN, "a scratch instance is flooded");
	}
	return result;
}
