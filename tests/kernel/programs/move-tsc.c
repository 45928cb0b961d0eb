// SPDX-License-Identifier: LGPL-2.1-or-later
/* move-tsc CPU CYCLES sets that CPU's TSC ahead, as faulty firmware does. */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TSC_REGISTER 0x10

int main(int argc, char **argv)
{
	char path[64];
	uint64_t cycles;

	if (argc != 3)
		errx(2, "usage: move-tsc CPU CYCLES");
	snprintf(path, sizeof(path), "/dev/cpu/%s/msr", argv[1]);
	int fd = open(path, O_RDWR);

	if (pread(fd, &cycles, sizeof(cycles), TSC_REGISTER) < 0)
		err(1, "read %s", path);
	cycles += strtoull(argv[2], NULL, 10);
	if (pwrite(fd, &cycles, sizeof(cycles), TSC_REGISTER) < 0)
		err(1, "write %s", path);
	return 0;
}
