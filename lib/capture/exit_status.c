// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/exit_status.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/log.h"

static void warn_of_failure(const char *command, int status)
{
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT)
		log_warning("%s was ended by signal %d (%s)", command, WTERMSIG(status),
			    strsignal(WTERMSIG(status)));
	else if (WIFEXITED(status) && WEXITSTATUS(status))
		log_warning("%s exited with status %d", command, WEXITSTATUS(status));
}

int exit_status_of(const struct plan *plan, const struct recording_result *result, int outcome,
		   bool passes_on)
{
	int status = result->command_status;

	if (result->command_failed_to_start) {
		log_error("%s", error_message());
		return EXIT_CANNOT_START;
	}
	if (status < 0) {
		bool was_cut_off = outcome == 0 && plan->command && !plan->detach_command;

		return passes_on && was_cut_off ? EXIT_SIGNAL_BASE + SIGTERM : outcome;
	}
	warn_of_failure(plan->command[0], status);
	if (outcome < 0 || !passes_on)
		return outcome;
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
}
