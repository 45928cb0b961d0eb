// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/instance_lock.h"

#include <fcntl.h>
#include <sys/file.h>

/* Someone who only checks holds it for a moment. */
#define TRIES 5
#define PAUSE_US 2000

/* Only those who may trace can open this directory, and it does not keep its instance in being. */
static int lock(const char *instance, int kind, int *fd)
{
	*fd = open(kernel_path(instance, "per_cpu").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	for (int tries = 1; *fd >= 0 && flock(*fd, kind | LOCK_NB) && errno == EWOULDBLOCK;
	     tries++) {
		if (tries < TRIES) {
			usleep(PAUSE_US);
			continue;
		}
		close(*fd);
		*fd = -1;
		return fail(
			EBUSY,
			"%s is busy: a ticktrace of another user or container is recording with it",
			kernel_label(instance).text);
	}
	return 0;
}

int instance_lock_take(struct instance_locks *locks, const char *instance)
{
	int fd;

	array_for_each(held, &locks->all) {
		if (streq(held->instance, instance))
			return 0;
	}
	TRY(lock(instance, LOCK_EX, &fd));
	if (fd < 0)
		return 0;
	struct instance_lock taken = { .fd = fd, .instance = string_copy(instance) };

	if (taken.instance && array_append(&locks->all, taken) == 0)
		return 0;
	close(fd);
	free(taken.instance);
	return -ENOMEM;
}

int instance_lock_check(const char *instance)
{
	AUTO_CLOSE int fd = -1;

	return lock(instance, LOCK_SH, &fd);
}

void instance_locks_release(struct instance_locks *locks)
{
	array_for_each(held, &locks->all) {
		close(held->fd);
		free(held->instance);
	}
	array_free(&locks->all);
}
