// SPDX-License-Identifier: LGPL-2.1-or-later
/* A file that appears under its name only once it is whole. Until then the old one is untouched. */
#pragma once

#include "base/error.h"

struct output_file {
	int fd;
	char *path;
	char *temporary; /* the name that it has meanwhile, if it needs one */
	bool in_place;	 /* @path is a device or a pipe, which cannot be replaced */
};

/* A symbolic link at @path is replaced, not followed, unless it leads to a device or a pipe. */
int output_file_open(struct output_file *file, const char *path);

/* Flushes the data to disk and moves the file to its name. */
int output_file_commit(struct output_file *file);

/* Drops the file unless it was committed. Safe on a zeroed structure. */
void output_file_close(struct output_file *file);

#define AUTO_OUTPUT_FILE CLEANUP(output_file_close) struct output_file
