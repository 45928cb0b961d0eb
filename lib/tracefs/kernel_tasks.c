// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/kernel_tasks.h"

#include <sys/stat.h>

#include "base/io.h"

#define FIRST_PID_NAMESPACE_INODE 0xeffffffcU
#define WORKER "kworker/"

bool sees_kernel_pids(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) || status.st_ino == FIRST_PID_NAMESPACE_INODE;
}

int proc_check_is_ours(void)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	    strtol(self, NULL, 10) == getpid())
		return 0;
	return fail(
		ENOTSUP,
		"/proc belongs to another pid namespace; mount one of its own, as 'unshare --mount-proc' does");
}

/* /proc has more than a trace does: a kernel thread's whole name, and a worker's last workqueue. */
char *running_task_name(int32_t pid)
{
	char *name = sees_kernel_pids() ? kernel_get("", kernel_path("", "/proc/%d/comm", pid).text)
					: NULL;

	if (!name)
		return NULL;
	if (starts_with(name, WORKER) && !starts_with(name, WORKER "R-"))
		name[strcspn(name, "+-")] = 0;
	name[strnlen(name, KERNEL_NAME_LENGTH)] = 0;
	return name;
}

int saved_cmdlines_read_from(const char *path, name_lookup running, struct buffer *text)
{
	AUTO_BUFFER raw = {};

	TRY(read_file(path, &raw));
	return cmdlines_normalize(buffer_span(&raw), running, text);
}

int saved_cmdlines_read(struct buffer *text)
{
	return saved_cmdlines_read_from(kernel_path("", "saved_cmdlines").text, running_task_name,
					text);
}
