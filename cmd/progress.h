// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "base/progress.h"

/* For a trace that is rewritten: keeps one line up to date on stderr, if that is a terminal. */
extern const struct progress rewrite_progress;
