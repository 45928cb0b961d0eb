// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dirent.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "base/monotonic.h"

#if defined(TICKTRACE_STATIC) && defined(__GLIBC__)
#include <nss.h>
#endif

/* The same on every architecture. Headers before Linux 5.9 lack it. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

uint64_t random_number(void)
{
	uint64_t number;

	if (getrandom(&number, sizeof(number), GRND_NONBLOCK) == sizeof(number))
		return number;
	return (monotonic_ns() + ((uint64_t)getpid() << 40)) * UINT64_C(0x9e3779b97f4a7c15) >> 1;
}

/* In a static program, glibc's other sources are libraries, which would be another release's. */
void use_built_in_databases(void)
{
#if defined(TICKTRACE_STATIC) && defined(__GLIBC__)
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
	__nss_configure_lookup("hosts", "files dns");
#endif
}

void close_files_from(int first)
{
	struct dirent entries[4];

	/* Kernels before 5.9 and many sandboxes lack this call. */
	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
	AUTO_CLOSE int listing = open("/proc/thread-self/fd", O_RDONLY | O_DIRECTORY);

	for (long size; (size = syscall(SYS_getdents64, listing, entries, sizeof(entries))) > 0;) {
		for (long at = 0; at < size;) {
			const struct dirent *entry = (const struct dirent *)((char *)entries + at);
			int fd = (int)strtol(entry->d_name, NULL, 10);

			if (entry->d_name[0] != '.' && fd >= first && fd != listing)
				close(fd);
			at += entry->d_reclen;
		}
	}
}
