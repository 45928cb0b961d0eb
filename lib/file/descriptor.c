// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/io.h"

/* O_NONBLOCK, or a named pipe would hang in open() instead of being refused. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

int descriptor_open(struct trace_file *file)
{
	struct stat status;

	file->fd = open(file->path, OPEN_FLAGS);
	if (file->fd < 0 && errno == ENOENT)
		return fail(
			ENOENT,
			"cannot open %s: there is no such file; record one, or name another with -i",
			file->path);
	if (file->fd < 0 || fstat(file->fd, &status))
		return fail_errno("cannot open %s", file->path);
	if (!S_ISREG(status.st_mode))
		return fail(EINVAL, "%s is %s; name a trace.dat file", file->path,
			    S_ISDIR(status.st_mode)
				    ? "a directory"
				    : "a pipe or a device, in which we cannot seek");
	file->size = status.st_size;
	file->device = status.st_dev;
	file->inode = status.st_ino;
	return 0;
}

void trace_file_spare_descriptor(struct trace_file *file)
{
	/* A file that has no name any more can be reached by its descriptor alone. */
	file->real_path = file->fd < 0 ? NULL : realpath(file->path, NULL);
	if (!file->real_path)
		return;
	close(file->fd);
	file->fd = -1;
}

ssize_t trace_file_read(const struct trace_file *file, void *into, size_t size, uint64_t offset)
{
	struct stat status;

	if (!file->real_path)
		return read_at(file->fd, into, size, offset, file->path);
	AUTO_CLOSE int fd = open(file->real_path, OPEN_FLAGS);

	if (fd < 0 || fstat(fd, &status))
		return fail_errno("cannot open %s again", file->path);
	if (status.st_dev != file->device || status.st_ino != file->inode ||
	    (uint64_t)status.st_size != file->size)
		return fail(ESTALE, "%s was replaced while it was read", file->path);
	return read_at(fd, into, size, offset, file->path);
}
