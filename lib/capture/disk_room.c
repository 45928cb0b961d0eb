// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/disk_room.h"

#include <libgen.h>
#include <paths.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/human.h"

/* What a file needs on its disk besides its data, most of it for the kernel's symbols. */
#define METADATA_ROOM (12 << 20)
#define COMPRESSED_METADATA_ROOM (3 << 20)
/* Traces shrink to a fifth or less. */
#define LEAST_COMPRESSION 3

struct disk {
	int64_t free;
	dev_t device;
};

/* A file system that states no size, as ramfs does, is taken to be endless. */
static struct disk disk_of(const char *directory)
{
	struct statvfs space;
	struct stat status;

	if (statvfs(directory, &space) || stat(directory, &status) || !space.f_blocks)
		return (struct disk){ .free = INT64_MAX / (2 * LEAST_COMPRESSION) };
	return (struct disk){ .free = (int64_t)(space.f_bavail * space.f_frsize),
			      .device = status.st_dev };
}

static struct disk output_disk(const struct session *session)
{
	const char *output = session->state.output;

	return disk_of(streq(output, _PATH_DEVNULL) ? "" : dirname(strdupa(output)));
}

int64_t disk_room_left(const struct session *session, uint64_t spooled)
{
	bool compressed = session->state.codec != CODEC_NONE;
	int64_t ratio = compressed ? LEAST_COMPRESSION : 1;
	struct disk output = output_disk(session), spool = disk_of(session->spool.path);
	int64_t left = output.free - (compressed ? COMPRESSED_METADATA_ROOM : METADATA_ROOM) -
		       (int64_t)spooled / ratio;

	if (output.device == spool.device)
		return left * ratio / (ratio + 1);
	return MIN(left * ratio, spool.free - getpagesize());
}

int disk_room_fail(const struct session *session)
{
	struct disk output = output_disk(session), spool = disk_of(session->spool.path);

	return fail(ENOSPC, "no space left for %s: its disk is full but for %s",
		    spool.free < output.free ? session->spool.path : session->state.output,
		    human_size(MIN(output.free, spool.free)).text);
}
