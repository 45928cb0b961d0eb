// SPDX-License-Identifier: LGPL-2.1-or-later
/* A file that appears under its name only once it is whole. Until then the old one is untouched. */
#pragma once

#include "base/error.h"

struct output_file {
	int fd;
	char *path;
	char *temporary; /* the name that it has meanwhile, if it needs one */
	bool in_place;	 /* @path is a device or a pipe, which cannot be replaced */
	mode_t withheld; /* the permissions that its inputs do not give */
};

/* A symbolic link at @path is replaced, not followed, unless it leads to a device or a pipe. */
MUST_CHECK int output_file_open(struct output_file *file, const char *path);

/* Fails if the output @path is @input under any name, or will be once both have been written. */
MUST_CHECK int output_spare_input(const char *path, const char *input);

/* The same for an open file, which also gives others no access that @input does not give them. */
MUST_CHECK int output_file_add_input(struct output_file *file, const char *input);

/* Flushes the data to disk and moves the file to its name. */
MUST_CHECK int output_file_commit(struct output_file *file);

/* Drops the file unless it was committed. Safe on a zeroed structure. */
void output_file_close(struct output_file *file);

#define AUTO_OUTPUT_FILE CLEANUP(output_file_close) struct output_file
