// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Not libtracefs's tracefs_cpu calls: they assume the top level's page size, use select(), and
 * lose track of the pipe after a short splice.
 */
#include "capture/lane.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/io.h"
#include "tracefs/cpu_buffer.h"

#define CONDUIT_SIZE (512 << 10)

int conduit_open(struct conduit *conduit)
{
	*conduit = (struct conduit){ { -1, -1 } };
	if (pipe2(conduit->ends, O_CLOEXEC))
		return fail_errno("cannot create a pipe");
	fcntl(conduit->ends[0], F_SETPIPE_SZ, CONDUIT_SIZE);
	conduit->size = fcntl(conduit->ends[0], F_GETPIPE_SZ);
	return 0;
}

void conduit_close(struct conduit *conduit)
{
	close_variable(&conduit->ends[0]);
	close_variable(&conduit->ends[1]);
}

/* A page that a kill or a full disk tore is written over. */
static int open_sink(struct lane *lane)
{
	TRY(lane->sink = spool_open_file(lane->spool,
					 spool_data_name(lane->instance, lane->cpu, false).text,
					 O_WRONLY | O_CREAT));
	off_t end = lseek(lane->sink, 0, SEEK_END);

	lane->size = MAX(end, 0) / lane->page_size * lane->page_size;
	if (end < 0 || lseek(lane->sink, (off_t)lane->size, SEEK_SET) < 0)
		return fail_errno("cannot write in %s", lane->spool->path);
	return 0;
}

int lane_open(struct lane *lane, const char *instance, const char *file)
{
	lane->sink = -1;
	TRY(lane->source =
		    kernel_open(instance, cpu_file(lane->cpu, file).text, O_RDONLY | O_NONBLOCK));
	return open_sink(lane);
}

void lane_close(struct lane *lane)
{
	close_variable(&lane->source);
	close_variable(&lane->sink);
	lane->source = lane->sink = -1;
}

static int rotate_if_full(struct lane *lane)
{
	if (!lane->size_limit || lane->size < lane->size_limit)
		return 0;
	if (renameat(lane->spool->fd, spool_data_name(lane->instance, lane->cpu, false).text,
		     lane->spool->fd, spool_data_name(lane->instance, lane->cpu, true).text))
		return fail_errno("cannot write in %s", lane->spool->path);
	close(lane->sink);
	return open_sink(lane);
}

ssize_t lane_pump(struct lane *lane, const struct conduit *conduit, uint64_t most)
{
	uint64_t room = lane->size_limit - (lane->size < lane->size_limit ? lane->size : 0);
	size_t wanted = MIN(most, room ? MIN(room, conduit->size) : conduit->size);

	wanted = MAX(wanted / lane->page_size, 1) * lane->page_size;
	ssize_t got = TEMP_FAILURE_RETRY(splice(lane->source, NULL, conduit->ends[1], NULL, wanted,
						SPLICE_F_MOVE | SPLICE_F_NONBLOCK));

	if (cpu_buffer_had_none(got))
		return 0;
	if (got < 0)
		return fail_errno("cannot read the kernel's buffer");
	TRY(rotate_if_full(lane));
	for (ssize_t left = got; left;) {
		ssize_t put = TEMP_FAILURE_RETRY(
			splice(conduit->ends[0], NULL, lane->sink, NULL, left, SPLICE_F_MOVE));

		if (put <= 0)
			return fail_errno("cannot write in %s", lane->spool->path);
		left -= put;
	}
	lane->size += got;
	return got;
}

ssize_t lane_flush(struct lane *lane)
{
	AUTO_FREE void *page = allocate(1, lane->page_size);
	int got = page ? cpu_buffer_read_page(lane->source, page, lane->page_size) : -ENOMEM;

	if (got <= 0)
		return got;
	TRY(rotate_if_full(lane));
	TRY(write_all(lane->sink, page, lane->page_size, lane->spool->path));
	lane->size += lane->page_size;
	return lane->page_size;
}
