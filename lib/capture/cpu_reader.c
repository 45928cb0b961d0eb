// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Not libtracefs's tracefs_cpu calls: they assume the top level's page size, use select(), and
 * lose track of the pipe after a short splice.
 */
#include "capture/cpu_reader.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/io.h"
#include "tracefs/cpu_buffer.h"

#define SPLICE_PIPE_SIZE (512 << 10)

int splice_pipe_open(struct splice_pipe *pipe)
{
	*pipe = (struct splice_pipe){ { -1, -1 } };
	if (pipe2(pipe->ends, O_CLOEXEC))
		return fail_errno("cannot create a pipe");
	fcntl(pipe->ends[0], F_SETPIPE_SZ, SPLICE_PIPE_SIZE);
	pipe->size = fcntl(pipe->ends[0], F_GETPIPE_SZ);
	return 0;
}

void splice_pipe_close(struct splice_pipe *pipe)
{
	close_variable(&pipe->ends[0]);
	close_variable(&pipe->ends[1]);
}

/* A page that a kill or a full disk tore is written over. */
static int open_sink(struct cpu_reader *reader)
{
	TRY(reader->sink = spool_open_file(
		    reader->spool, spool_data_name(reader->instance, reader->cpu, false).text,
		    O_WRONLY | O_CREAT));
	off_t end = lseek(reader->sink, 0, SEEK_END);

	reader->size = MAX(end, 0) / reader->page_size * reader->page_size;
	if (end < 0 || lseek(reader->sink, (off_t)reader->size, SEEK_SET) < 0)
		return fail_errno("cannot write in %s", reader->spool->path);
	return 0;
}

int cpu_reader_open(struct cpu_reader *reader, const char *instance, const char *file)
{
	reader->sink = -1;
	TRY(reader->source =
		    kernel_open(instance, cpu_file(reader->cpu, file).text, O_RDONLY | O_NONBLOCK));
	return open_sink(reader);
}

void cpu_reader_close(struct cpu_reader *reader)
{
	close_variable(&reader->source);
	close_variable(&reader->sink);
	reader->source = reader->sink = -1;
}

static int rotate_if_full(struct cpu_reader *reader)
{
	if (!reader->size_limit || reader->size < reader->size_limit)
		return 0;
	if (renameat(reader->spool->fd, spool_data_name(reader->instance, reader->cpu, false).text,
		     reader->spool->fd, spool_data_name(reader->instance, reader->cpu, true).text))
		return fail_errno("cannot write in %s", reader->spool->path);
	close(reader->sink);
	return open_sink(reader);
}

ssize_t cpu_reader_splice(struct cpu_reader *reader, const struct splice_pipe *pipe, uint64_t most)
{
	uint64_t room = reader->size_limit - (reader->size < reader->size_limit ? reader->size : 0);
	size_t wanted = MIN(most, room ? MIN(room, pipe->size) : pipe->size);

	wanted = MAX(wanted / reader->page_size, 1) * reader->page_size;
	ssize_t got = TEMP_FAILURE_RETRY(splice(reader->source, NULL, pipe->ends[1], NULL, wanted,
						SPLICE_F_MOVE | SPLICE_F_NONBLOCK));

	if (cpu_buffer_had_none(got))
		return 0;
	if (got < 0)
		return fail_errno("cannot read the kernel's buffer");
	TRY(rotate_if_full(reader));
	for (ssize_t left = got; left;) {
		ssize_t put = TEMP_FAILURE_RETRY(
			splice(pipe->ends[0], NULL, reader->sink, NULL, left, SPLICE_F_MOVE));

		if (put <= 0)
			return fail_errno("cannot write in %s", reader->spool->path);
		left -= put;
	}
	reader->size += got;
	return got;
}

ssize_t cpu_reader_flush(struct cpu_reader *reader)
{
	AUTO_FREE void *page = allocate(1, reader->page_size);
	int got = page ? cpu_buffer_read_page(reader->source, page, reader->page_size) : -ENOMEM;

	if (got <= 0)
		return got;
	TRY(rotate_if_full(reader));
	TRY(write_all(reader->sink, page, reader->page_size, reader->spool->path));
	reader->size += reader->page_size;
	return reader->page_size;
}
