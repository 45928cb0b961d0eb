// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/fifos.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "file/companions.h"
#include "remote/libvirt.h"
#include "tracefs/kernel.h"

#define FIFO_PARENT "/var/lib/trace-cmd"
#define FIFO_ROOT FIFO_PARENT "/virt"
#define PORT_NAME "trace-pipe-cpu"
#define STALE_READ_LIMIT 4096

int page_fds_add(struct page_fds *fds, int fd)
{
	TRY(fd);
	if (array_append(&fds->all, fd) == 0)
		return 0;
	close(fd);
	return -ENOMEM;
}

void page_fds_close(struct page_fds *fds)
{
	array_for_each(fd, &fds->all)
		close_variable(fd);
	array_free(&fds->all);
}

static struct kernel_path fifo_path(const char *guest, size_t cpu, const char *suffix)
{
	return kernel_path("", FIFO_ROOT "/%s/" PORT_NAME "%zu%s", guest, cpu, suffix);
}

void fifos_open_on_host(const char *guest, struct page_fds *fds)
{
	char stale[4096];

	while (page_fds_add(fds, open(fifo_path(guest, fds->all.count, ".out").text,
				      O_RDONLY | O_NONBLOCK | O_CLOEXEC)) == 0) {
		for (int i = 0; i < STALE_READ_LIMIT; i++) {
			if (read(*array_last(&fds->all), stale, sizeof(stale)) <= 0)
				break;
		}
	}
}

bool fifos_open_in_guest(uint32_t cpu_count, struct page_fds *fds)
{
	for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
		struct kernel_path port = kernel_path("", "/dev/virtio-ports/" PORT_NAME "%u", cpu);

		if (page_fds_add(fds, open(port.text, O_WRONLY | O_NONBLOCK | O_CLOEXEC)) < 0) {
			page_fds_close(fds);
			return false;
		}
	}
	return true;
}

/* One that is there already keeps its owner and its mode. */
static int create(const char *path, mode_t type, mode_t mode, gid_t group)
{
	struct stat status;

	if (lstat(path, &status) == 0)
		return (status.st_mode & S_IFMT) == type
			       ? 0
			       : fail(EEXIST, "%s is in the way, and is not a %s", path,
				      type == S_IFDIR ? "folder" : "FIFO");
	if ((type == S_IFDIR ? mkdir(path, 0700) : mkfifo(path, 0600)) || lchown(path, -1, group) ||
	    chmod(path, mode))
		return fail_errno("cannot create %s", path);
	return 0;
}

static int create_for_cpu(const struct fifo_options *options, size_t cpu)
{
	struct kernel_path stem = fifo_path(options->guest, cpu, "");

	TRY(create(fifo_path(options->guest, cpu, ".in").text, S_IFIFO, options->mode,
		   options->group));
	TRY(create(fifo_path(options->guest, cpu, ".out").text, S_IFIFO, options->mode,
		   options->group));
	return options->attach
		       ? libvirt_attach_pipe(options->guest, stem.text, base_name(stem.text))
		       : 0;
}

int fifos_create(const struct fifo_options *options)
{
	int64_t cpu_count = options->cpu_count;
	/* Whoever may use a FIFO has to reach it. */
	mode_t folder_mode = 0750 | (options->mode & 07 ? 01 : 0);

	TRY(machine_name_check(options->guest));
	if (!options->guest[strspn(options->guest, ".")])
		return fail(EINVAL, "'%s' cannot name a guest", options->guest);
	if (!cpu_count && libvirt_count_cpus(options->guest, &cpu_count) < 0)
		return fail_within("give the guest's CPUs with -c, since libvirt does not");
	TRY(create(FIFO_PARENT, S_IFDIR, 0755, -1));
	TRY(create(FIFO_ROOT, S_IFDIR, 0755, -1));
	TRY(create(kernel_path("", FIFO_ROOT "/%s", options->guest).text, S_IFDIR, folder_mode,
		   options->group));
	for (int64_t cpu = 0; cpu < cpu_count; cpu++)
		TRY(create_for_cpu(options, cpu));
	return 0;
}
