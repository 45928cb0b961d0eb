// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * marks FILE COUNT GAP_US tries to write "mark N" to FILE that often, on one CPU after another, and
 * prints how many the kernel took. Unlike truth, it carries on whatever is done to the machine.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MARKS_PER_CPU_VISIT 40

int main(int argc, char **argv)
{
	int fd = argc == 4 ? open(argv[1], O_WRONLY) : -1;
	long taken = 0, cpus = sysconf(_SC_NPROCESSORS_CONF);

	if (fd < 0)
		err(2, "usage: marks FILE COUNT GAP_US");
	for (long i = 0; i < strtol(argv[2], NULL, 10); i++) {
		cpu_set_t one = {};
		char text[32];

		CPU_SET(i / MARKS_PER_CPU_VISIT % cpus, &one);
		if (i % MARKS_PER_CPU_VISIT == 0)
			sched_setaffinity(0, sizeof(one), &one);
		taken += write(fd, text, snprintf(text, sizeof(text), "mark %ld\n", taken)) > 0;
		usleep(strtol(argv[3], NULL, 10));
	}
	printf("%ld\n", taken);
	return 0;
}
