// SPDX-License-Identifier: LGPL-2.1-or-later
/* One line on a terminal that is drawn over and over. */
#pragma once

#include "capture/recording.h"

/* Whether stderr is a terminal that we may draw on: not that of a job in the background. */
bool status_line_is_possible(void);

void status_line_show(const struct recording_status *status);

/* Shows how much of a recording is in its file, and takes the line away at the end. */
extern const struct progress status_line_progress;

void status_line_erase(void);
