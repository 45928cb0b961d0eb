// SPDX-License-Identifier: LGPL-2.1-or-later
/* seek-to OFFSET... makes one lseek(SEEK_CUR) call that returns each offset. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int file = memfd_create("empty", 0);
	off_t place = 0;

	for (int i = 1; i < argc && place >= 0; i++)
		place = lseek(file, strtol(argv[i], NULL, 10) - place, SEEK_CUR);
	return place < 0;
}
