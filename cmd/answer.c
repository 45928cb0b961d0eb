// SPDX-License-Identifier: LGPL-2.1-or-later
#include "answer.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/printable.h"
#include "file/companions.h"

static bool is_stdout(const char *path)
{
	return !path || streq(path, "-");
}

int print_answer(const struct buffer *text)
{
	return write_text(STDOUT_FILENO, text, "standard output");
}

int drain_answer(struct buffer *text)
{
	TRY(print_answer(text));
	text->size = 0;
	return 0;
}

int print_line(const char *format, ...)
{
	char text[2 * PATH_MAX];
	AUTO_BUFFER line = {};
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	buffer_printf(&line, "%s\n", text);
	return print_answer(&line);
}

int open_answer(struct output_file *file, const char *path, const struct timeline_options *read)
{
	AUTO_NAMES inputs = {};

	TRY(output_file_open(file, path));
	for (size_t i = 0; read && i < read->inputs.count; i++)
		TRY(companions_list(read->inputs.items[i].path, &inputs));
	array_for_each(input, &inputs.all)
		TRY(output_file_add_input(file, *input));
	return 0;
}

int write_answer(const struct buffer *text, const char *path, const struct timeline_options *read)
{
	AUTO_OUTPUT_FILE file = {};

	if (is_stdout(path))
		return print_answer(text);
	TRY(open_answer(&file, path, read));
	TRY(write_text(file.fd, text, path));
	return output_file_commit(&file);
}

int check_answer_path(const char *path, const struct timeline_options *read, const char *recorded)
{
	AUTO_OUTPUT_FILE file = {};
	struct stat status;

	/* Opening a pipe would wait for its reader, and closing it would send that away. */
	if (is_stdout(path) || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
		return 0;
	if (recorded)
		TRY(output_spare_input(path, recorded));
	return open_answer(&file, path, read);
}

int check_stdout_spares(const char *input)
{
	AUTO_NAMES paths = {};
	struct stat output;

	/* Only a file that has something in it can be a companion. */
	bool may_be_trace = fstat(STDOUT_FILENO, &output) == 0 && output.st_size;

	TRY(may_be_trace ? companions_list(input, &paths) : names_add(&paths, input));
	array_for_each(path, &paths.all) {
		if (output_spare_input("/proc/self/fd/1", *path) < 0)
			return fail(EINVAL,
				    "standard output is the input file %s; send it elsewhere",
				    *path);
	}
	return 0;
}
