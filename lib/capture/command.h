// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The command that a plan runs. Between it and us stands a supervisor process, which ends the
 * command and all that it started if we go away, however that happens.
 */
#pragma once

#include <sys/types.h>

#include "capture/placement.h"
#include "setup/plan.h"

struct command;

/*
 * Finds the program and the user. @cannot_start is set if the failure is the program's. It will run
 * on the CPUs that we had before @placement.
 */
struct command *command_prepare(const struct plan *plan, const struct placement *placement,
				bool *cannot_start);

/*
 * Forks it, and holds it just before its exec. Unless @maps_fd is -1, its address map is appended
 * there when it exits, as proc_maps_save() does it; with @maps_of_children, theirs too.
 */
MUST_CHECK int command_spawn(struct command *command, int maps_fd, bool maps_of_children);

pid_t command_pid(const struct command *command);
pid_t command_supervisor(const struct command *command);

/* Lets it run. Fails if it cannot start. */
MUST_CHECK int command_release(struct command *command);

/* Readable once it has ended. */
MUST_CHECK int command_fd(const struct command *command);

/* As waitpid() gives it, or -1 while it runs. */
MUST_CHECK int command_status(struct command *command);

/* Whether it exited by itself. What it then left running, it meant to, so that is not ended. */
static inline bool command_ran_its_course(int status)
{
	return status >= 0 && WIFEXITED(status);
}

/* After command_status(): fails if the command died with its supervisor. Accepts NULL. */
MUST_CHECK int command_check(const struct command *command);

/*
 * Unless @leave_running, what is left of it and its descendants gets SIGTERM, and SIGKILL after a
 * grace. It returns at once, and only the first call counts. Accepts NULL.
 */
void command_end(struct command *command, bool leave_running);

/* Calls command_end(), waits for under four seconds, and frees it. Accepts NULL. */
void command_close(struct command *command, bool leave_running);
