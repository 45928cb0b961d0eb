// SPDX-License-Identifier: LGPL-2.1-or-later
/* The functions of one program or library on this machine. */
#pragma once

#include "base/error.h"

struct elf_file;

/* Fails, saying why, if this build cannot read any. */
MUST_CHECK int elf_file_check_support(void);

/* NULL if it cannot be read. */
struct elf_file *elf_file_open(const char *path);
void elf_file_close(struct elf_file *file);

/* The function that lies @offset after the start of the first segment, or NULL. */
const char *elf_file_function(struct elf_file *file, uint64_t offset);
