// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Not libtracefs's tracefs_cpu calls: they assume the top level's page size, use select(), and
 * lose track of the pipe after a short splice.
 */
#include "capture/lane.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/io.h"
#include "ring/page.h"
#include "tracefs/setting.h"

#define CONDUIT_SIZE (512 << 10)

struct kernel_path cpu_file(int cpu, const char *file)
{
	struct kernel_path path;

	snprintf(path.text, sizeof(path.text), "per_cpu/cpu%d/%s", cpu, file);
	return path;
}

uint64_t lane_buffer_size(const char *instance, int cpu)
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
static bool means_empty(ssize_t result)
{
	return result == 0 || (result < 0 && (errno == EAGAIN || errno == ENODEV));
}

int lane_read_page(int source, void *page, uint32_t page_size)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(source, page, page_size));

	if (means_empty(got))
		return 0;
	if (got < 0)
		return fail_errno("cannot read the kernel's buffer");
	if (got != page_size)
		return fail(EIO, "the size of the kernel's pages changed during the recording");
	return 1;
}

int lane_discard(const char *instance, int cpu)
{
	int page_size = instance_page_size(instance), result;

	TRY(page_size);
	AUTO_FREE void *page = allocate(1, page_size);
	AUTO_CLOSE int source =
		kernel_open(instance, cpu_file(cpu, "trace_pipe_raw").text, O_RDONLY | O_NONBLOCK);

	if (!page || source < 0)
		return error_code();
	do {
		result = lane_read_page(source, page, page_size);
	} while (result > 0);
	return result;
}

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

	if (means_empty(got))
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
	int got = page ? lane_read_page(lane->source, page, lane->page_size) : -ENOMEM;

	if (got <= 0)
		return got;
	TRY(rotate_if_full(lane));
	TRY(write_all(lane->sink, page, lane->page_size, lane->spool->path));
	lane->size += lane->page_size;
	return lane->page_size;
}
