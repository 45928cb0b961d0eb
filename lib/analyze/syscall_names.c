// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/syscall_names.h"

#include <fnmatch.h>
#include <sys/syscall.h>

#include "base/nearest.h"

/* The end of what uname says on such a machine. */
#if defined(__x86_64__)
#define MACHINE "x86_64"
#elif defined(__i386__)
#define MACHINE "i?86"
#elif defined(__aarch64__)
#define MACHINE "aarch64"
#elif defined(__arm__)
#define MACHINE "armv*"
#elif defined(__riscv)
#define MACHINE "riscv*"
#elif defined(__powerpc__)
#define MACHINE "ppc*"
#elif defined(__s390__)
#define MACHINE "s390*"
#else
#define MACHINE ""
#endif

static const struct {
	int number;
	const char *name;
} syscalls[] = {
#define SYSCALL(name) { __NR_##name, #name },
#include "syscall_list.h" /* mk/analyze.mk makes it from the C library's headers */
};

bool syscall_names_fit(const struct trace_header *header)
{
	const struct trace_option *uname = options_find(&header->options, OPTION_UNAME);

	return uname && !fnmatch("* " MACHINE, (const char *)uname->data, 0);
}

const char *syscall_name(int64_t number)
{
	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++)
		if (syscalls[i].number == number)
			return syscalls[i].name;
	return NULL;
}

int syscall_number(const char *name)
{
	struct nearest nearest = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++) {
		if (streq(syscalls[i].name, name))
			return syscalls[i].number;
		nearest_offer(&nearest, syscalls[i].name);
	}
	return fail(ENOENT, "there is no system call '%s'%s", name, nearest_hint(&nearest));
}
