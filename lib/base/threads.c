// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/threads.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *context), void *context)
{
	pthread_attr_t attributes;
	sigset_t every_signal;

	sigfillset(&every_signal);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &every_signal);
	errno = pthread_create(thread, &attributes, run, context);
	pthread_attr_destroy(&attributes);
	if (errno)
		return fail_errno("cannot start a thread");
	pthread_setname_np(*thread, name);
	return 0;
}

int threads_list(pid_t task, struct thread_ids *into)
{
	char path[32];
	int result = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", task);
	DIR *listing = opendir(path);

	if (!listing)
		return fail_errno("cannot open %s", path);
	for (const struct dirent *entry; result == 0 && (entry = readdir(listing));) {
		if (entry->d_name[0] != '.')
			result = array_append(&into->all, (pid_t)strtol(entry->d_name, NULL, 10));
	}
	closedir(listing);
	return result;
}
