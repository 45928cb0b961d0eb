// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/elf_file.h"

#include <elfutils/libdwfl.h>
#include <sys/stat.h>

struct elf_file {
	Dwfl *session;
	Dwfl_Module *module;
};

int elf_file_check_support(void)
{
	return 0;
}

struct elf_file *elf_file_open(const char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
	};
	struct stat status;

	/* The path is the trace's: opening a device or a pipe could hang, or worse. */
	if (path[0] != '/' || stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	struct elf_file *file = allocate(1, sizeof(*file));

	if (file && (file->session = dwfl_begin(&callbacks))) {
		file->module = dwfl_report_elf(file->session, path, path, -1, 0, false);
		dwfl_report_end(file->session, NULL, NULL);
	}
	if (file && !file->module)
		elf_file_close(take(file));
	return file;
}

void elf_file_close(struct elf_file *file)
{
	if (file)
		dwfl_end(file->session);
	free(file);
}

const char *elf_file_function(struct elf_file *file, uint64_t offset)
{
	Dwarf_Addr linked_at = 0;

	dwfl_module_info(file->module, NULL, &linked_at, NULL, NULL, NULL, NULL, NULL);
	return dwfl_module_addrname(file->module, linked_at + offset);
}
