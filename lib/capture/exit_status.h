// SPDX-License-Identifier: LGPL-2.1-or-later
/* The exit status of a program that has run a plan's command. */
#pragma once

#include "capture/recording.h"

/* As a shell has them. */
#define EXIT_CANNOT_START 127
#define EXIT_SIGNAL_BASE 128

/*
 * Logs how the command ended, if it failed, and returns the status. @outcome is what running the
 * plan returned, and a failure there is passed on. With @passes_on, the command's status is ours.
 */
MUST_CHECK int exit_status_of(const struct plan *plan, const struct recording_result *result,
			      int outcome, bool passes_on);
