// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/program.h"

#include <spawn.h>

#include "base/error.h"

pid_t program_start(char *const *arguments, const int streams[3], const sigset_t *blocked)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	pid_t pid;

	posix_spawn_file_actions_init(&files);
	for (int fd = 0; fd < 3; fd++)
		posix_spawn_file_actions_adddup2(&files, streams[fd], fd);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, blocked);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	int refusal = posix_spawnp(&pid, arguments[0], &files, &attributes, arguments, environ);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	errno = refusal;
	return refusal ? fail_errno("cannot run %s", arguments[0]) : pid;
}
