// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/cgroup.h"

#include "base/log.h"
#include "tracefs/kernel.h"

#define DEPTH_LIMIT 64

/* Version 2 has the first file, and version 1 the second. */
static const char *list_in(const char *directory)
{
	static const char *const lists[] = { "cgroup.threads", "tasks" };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		if (kernel_has("", kernel_path("", "%s/%s", directory, lists[i]).text))
			return lists[i];
	}
	return NULL;
}

static char *find_directory(const char *path)
{
	static const char *const roots[] = { "/sys/fs/cgroup", "/sys/fs/cgroup/unified",
					     "/sys/fs/cgroup/systemd" };
	char *directory = realpath(path, NULL);

	for (size_t i = 0; i < ARRAY_SIZE(roots) && !(directory && list_in(directory)); i++) {
		free(directory);
		directory = realpath(kernel_path("", "%s/%s", roots[i],
						 path + (starts_with(path, "0::") ? 3 : 0))
					     .text,
				     NULL);
	}
	if (path[0] && directory && list_in(directory))
		return directory;
	free(directory);
	error_set(
		ENOENT,
		"--cgroup: '%s' is no cgroup; give a path such as /system.slice/ssh.service, which /proc/PID/cgroup shows",
		path);
	return NULL;
}

/* A task in another pid namespace is listed as 0. A cgroup may go while it is being read. */
static int add_tasks(const char *directory, int depth, struct thread_ids *into, bool *hides_some)
{
	const char *list = list_in(directory);
	AUTO_NAMES tasks = {};
	AUTO_NAMES below = {};

	if (!list || depth == DEPTH_LIMIT)
		return 0;
	TRY(kernel_words("", kernel_path("", "%s/%s", directory, list).text, "\n", &tasks));
	array_for_each(task, &tasks.all) {
		pid_t pid = (pid_t)strtol(*task, NULL, 10);

		*hides_some |= !pid;
		if (pid && thread_signal(getpid(), pid, 0) != 0)
			TRY(array_append(&into->all, pid));
	}
	IGNORE_FAILURE(kernel_list("", directory, true, &below));
	array_for_each(name, &below.all) {
		AUTO_FREE char *child = string_format("%s/%s", directory, *name);
		int result = child ? add_tasks(child, depth + 1, into, hides_some) : -ENOMEM;

		TRY(result == -ENOENT || result == -ENODEV ? 0 : result);
	}
	return 0;
}

int cgroup_list_tasks(const char *path, struct thread_ids *into)
{
	AUTO_FREE char *directory = find_directory(path);
	size_t before = into->all.count;
	bool hides_some = false;

	TRY(directory ? add_tasks(directory, 0, into, &hides_some) : error_code());
	if (hides_some)
		log_warning(
			"--cgroup: some tasks of %s are outside this pid namespace, and are left out",
			directory);
	return into->all.count > before ? 0 : fail(ESRCH, "--cgroup: %s has no tasks", directory);
}
