// SPDX-License-Identifier: LGPL-2.1-or-later
/* `start` and `set` apply a plan, whole or not at all, and leave it in the kernel undrained. */
#pragma once

#include "capture/recording.h"
#include "setup/setup.h"

/* Applies it, and then runs its command, if it has one, until that ends or @stop_fd is readable. */
MUST_CHECK int start_plan(const struct plan *plan, enum setup_mode mode, int stop_fd,
			  struct recording_result *result);

/*
 * Adds a round to the clock samples that `start` left, if it left any. One that is taken when
 * tracing stops or starts again narrows the bound of a later `extract`.
 */
MUST_CHECK int start_sample_clocks(const struct names *instances);
