// SPDX-License-Identifier: LGPL-2.1-or-later
/* What not every C library has, from glibc 2.31 and musl 1.2 on. base.h includes this. */
#pragma once

#include <alloca.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                                                   \
	({                                                                                         \
		long result_;                                                                      \
		while ((result_ = (call)) == -1 && errno == EINTR)                                 \
			continue;                                                                  \
		result_;                                                                           \
	})
#endif

#ifndef W_EXITCODE
#define W_EXITCODE(status, signal) ((status) << 8 | (signal))
#endif

#ifndef strndupa
#define strndupa(text, most)                                                                       \
	({                                                                                         \
		const char *text_ = (text);                                                        \
		size_t length_ = strnlen(text_, most);                                             \
		char *copy_ = memcpy(alloca(length_ + 1), text_, length_);                         \
		copy_[length_] = 0;                                                                \
		copy_;                                                                             \
	})
#endif

/* What follows the last slash. POSIX's basename() may write to its argument. */
static inline const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Never waits, not even early in a boot. */
uint64_t random_number(void);

/* Before a user, a group or a host is looked up. */
void use_built_in_databases(void);

/* Closes every descriptor from @first on. It is safe after a fork(). */
void close_files_from(int first);
