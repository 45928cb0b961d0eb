// SPDX-License-Identifier: LGPL-2.1-or-later
/* In place of elf_file.c, in a build without libdw. */
#include "analyze/elf_file.h"

int elf_file_check_support(void)
{
	return fail_left_out("names for user frames", "user-symbols");
}

struct elf_file *elf_file_open(const char *path)
{
	return NULL;
}

void elf_file_close(struct elf_file *file)
{
}

const char *elf_file_function(struct elf_file *file, uint64_t offset)
{
	return NULL;
}
