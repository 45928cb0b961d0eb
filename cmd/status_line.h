// SPDX-License-Identifier: LGPL-2.1-or-later
/* One line on a terminal that is drawn over and over. */
#pragma once

#include "capture/recording.h"

/* Whether stderr is a terminal that we may draw on: not that of a job in the background. */
bool status_line_is_possible(void);

void status_line_show(const struct recording_status *status);

/* A struct progress's ->report. It takes the line away when it is done. */
void status_line_show_progress(uint64_t done, uint64_t total, void *context);

void status_line_erase(void);
