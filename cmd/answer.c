// SPDX-License-Identifier: LGPL-2.1-or-later
#include "answer.h"

#include <sys/stat.h>

#include "base/io.h"
#include "base/output_file.h"

int write_answer(const struct buffer *text, const char *path)
{
	AUTO_OUTPUT_FILE file = {};

	TRY(buffer_check(text));
	if (!path || streq(path, "-"))
		return write_all(STDOUT_FILENO, text->data, text->size, "standard output");
	TRY(output_file_open(&file, path));
	TRY(write_all(file.fd, text->data, text->size, path));
	return output_file_commit(&file);
}

int drain_answer(struct buffer *text)
{
	TRY(write_answer(text, NULL));
	text->size = 0;
	return 0;
}

int check_answer_path(const char *path)
{
	AUTO_OUTPUT_FILE file = {};
	struct stat status;

	/* Opening a pipe would wait for its reader, and closing it would send that away. */
	if (!path || streq(path, "-") || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
		return 0;
	return output_file_open(&file, path);
}
