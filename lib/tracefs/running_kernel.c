// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/running_kernel.h"

#include <time.h>

#include "base/log.h"
#include "tracefs/kernel.h"

#define BTF_DIRECTORY "/sys/kernel/btf"

struct kernel_types *running_kernel_types(void)
{
	AUTO_BUFFER btf = {};

	if (kernel_types_check_support() < 0 || kernel_read("", KERNEL_BTF, &btf) < 0)
		return NULL;
	return kernel_types_open(buffer_span(&btf));
}

/* All of them, since a name that two define in different ways must not be used. */
static int define_from_modules(struct kernel_types *kernel, struct kernel_names *names)
{
	AUTO_NAMES modules = {};

	IGNORE_FAILURE(kernel_list("", BTF_DIRECTORY, false, &modules));
	array_for_each(module, &modules.all) {
		if (streq(*module, "vmlinux"))
			continue;
		AUTO_KERNEL_TYPES *types = kernel_types_open_module(
			kernel_path("", BTF_DIRECTORY "/%s", *module).text, kernel);

		if (types)
			TRY(kernel_types_define(types, names));
	}
	return 0;
}

int running_kernel_define(struct kernel_names *names)
{
	struct timespec tick;

	if (names->wants_hz && clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 && tick.tv_nsec)
		TRY(kernel_names_define(names, NAME_CONSTANT, span_of_string("HZ"),
					(NS_PER_SEC + tick.tv_nsec / 2) / tick.tv_nsec));
	if (!names->wanted.all.count)
		return 0;
	AUTO_KERNEL_TYPES *kernel = running_kernel_types();

	if (!kernel) {
		log_info("some constants will show as numbers: %s", error_message());
		return 0;
	}
	TRY(kernel_types_define(kernel, names));
	return define_from_modules(kernel, names);
}
