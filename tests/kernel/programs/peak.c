// SPDX-License-Identifier: LGPL-2.1-or-later
/* peak COMMAND... runs a command, and prints the most memory that it held, in KiB. */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct rusage usage;
	int status;

	if (argc < 2)
		errx(2, "usage: peak COMMAND...");
	if (fork() == 0) {
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	if (wait3(&status, 0, &usage) < 0 || status)
		errx(1, "%s failed", argv[1]);
	printf("%ld\n", usage.ru_maxrss);
	return 0;
}
