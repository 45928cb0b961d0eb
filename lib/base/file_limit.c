// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/file_limit.h"

#include <pthread.h>
#include <sys/resource.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned users;
static struct rlimit before;

void file_limit_raise(void)
{
	pthread_mutex_lock(&lock);
	if (!users++ && getrlimit(RLIMIT_NOFILE, &before) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ .rlim_cur = before.rlim_max,
							   .rlim_max = before.rlim_max });
	pthread_mutex_unlock(&lock);
}

void file_limit_restore(void)
{
	struct rlimit now;

	pthread_mutex_lock(&lock);
	if (!--users && getrlimit(RLIMIT_NOFILE, &now) == 0 && now.rlim_cur == before.rlim_max)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ .rlim_cur = before.rlim_cur,
							   .rlim_max = now.rlim_max });
	pthread_mutex_unlock(&lock);
}
