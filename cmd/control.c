// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control.h"

#include <fcntl.h>

#include "answer.h"

#define READ_SIZE 16384

int flag_add_target(void *targets, const char *name, size_t detail)
{
	TRY(kernel_check_instance_name(name));
	return names_add(&((struct targets *)targets)->named, name);
}

int flag_set_instance(void *settings, const char *name, size_t offset)
{
	const char *earlier = *(const char **)((char *)settings + offset);

	if (earlier[0])
		return fail(EINVAL, "give one instance, not both %s and %s", earlier, name);
	TRY(kernel_check_instance_name(name));
	return flag_set_text(settings, name, offset);
}

const struct flag target_flags[] = {
	{ 'B', NULL, "INSTANCE", "this instance, and not the top level; may be repeated",
	  flag_add_target },
	{ 'a', NULL, NULL, "every instance, and not the top level",
	  SETS_TRUE(struct targets, all) },
	{ 't', NULL, NULL, "the top level as well", SETS_TRUE(struct targets, top) },
	{},
};

int print_kernel_file(const char *instance, const char *file)
{
	AUTO_CLOSE int fd = kernel_open(instance, file, O_RDONLY);
	AUTO_BUFFER block = {};

	TRY(fd);
	if (!buffer_reserve(&block, READ_SIZE))
		return error_code();
	for (ssize_t size; (size = read(fd, block.data, READ_SIZE));) {
		if (size < 0)
			return fail_errno("cannot read %s", kernel_path(instance, "%s", file).text);
		block.size = size;
		TRY(print_answer(&block));
	}
	return 0;
}
