// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "convert/progress.h"

/* A progress_handler that keeps one line up to date on stderr, if that is a terminal. */
void show_progress(const struct write_progress *progress);
