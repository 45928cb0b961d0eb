// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/formats_file.h"

#include <sys/mman.h>

#include "capture/metadata.h"
#include "file/writer.h"

static int give_section(void *metadata, enum section_id id, struct span *body)
{
	*body = (struct span){};
	return id <= SECTION_EVENT_FORMATS ? metadata_section(metadata, id, body) : 0;
}

static int write_formats(int fd)
{
	struct kernel_path tracefs = kernel_path("", ".");
	struct metadata metadata = { .directory = tracefs.text };
	struct trace_header header = { .version = 7,
				       .big_endian = HOST_BIG_ENDIAN,
				       .long_size = sizeof(long),
				       .page_size = getpagesize(),
				       .cpu_count = 1 };
	int result = header_add_instance(&header, "", "local", header.page_size)
			     ? trace_write(fd, "memory", &header,
					   &(struct trace_source){ .section = give_section,
								   .context = &metadata })
			     : error_code();

	header_free(&header);
	metadata_free(&metadata);
	return result;
}

int formats_file_create(void)
{
	TRY(kernel_init());
	int fd = memfd_create("formats", MFD_CLOEXEC);

	if (fd < 0)
		return fail_errno("cannot make a file in memory");
	if (write_formats(fd) == 0)
		return fd;
	close(fd);
	return error_code();
}
