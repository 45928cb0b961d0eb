// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/cpu_buffer.h"

#include <fcntl.h>
#include <stdio.h>

#include "ring/page.h"
#include "tracefs/setting.h"

struct kernel_path cpu_file(int cpu, const char *file)
{
	struct kernel_path path;

	snprintf(path.text, sizeof(path.text), "per_cpu/cpu%d/%s", cpu, file);
	return path;
}

uint64_t cpu_buffer_size(const char *instance, int cpu)
{
	int64_t kb = setting_number(instance, cpu_file(cpu, "buffer_size_kb").text);

	return MAX(kb, 0) * 1024;
}

int instance_page_size(const char *instance)
{
	struct page_layout layout;
	AUTO_BUFFER text = {};

	TRY(kernel_read(instance, "events/header_page", &text));
	TRY(page_layout_parse(&layout, buffer_span(&text), HOST_BIG_ENDIAN));
	return (int)layout.size;
}

/* A CPU that has never been online has no buffer, and so no data. */
bool cpu_buffer_had_none(ssize_t result)
{
	return result == 0 || (result < 0 && (errno == EAGAIN || errno == ENODEV));
}

int cpu_buffer_read_page(int source, void *page, uint32_t page_size)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(source, page, page_size));

	if (cpu_buffer_had_none(got))
		return 0;
	if (got < 0)
		return fail_errno("cannot read the kernel's buffer");
	if ((size_t)got != page_size)
		return fail(EIO, "the size of the kernel's pages changed during the recording");
	return 1;
}

int cpu_buffer_discard(const char *instance, int cpu)
{
	int page_size = instance_page_size(instance), result;

	TRY(page_size);
	AUTO_FREE void *page = allocate(1, page_size);
	AUTO_CLOSE int source =
		kernel_open(instance, cpu_file(cpu, "trace_pipe_raw").text, O_RDONLY | O_NONBLOCK);

	if (!page || source < 0)
		return error_code();
	do {
		result = cpu_buffer_read_page(source, page, page_size);
	} while (result > 0);
	return result;
}
