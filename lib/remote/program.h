// SPDX-License-Identifier: LGPL-2.1-or-later
/* Starts another program, such as ssh. */
#pragma once

#include <signal.h>

#include "base/base.h"

/* @streams become its standard ones. Returns its pid. */
MUST_CHECK pid_t program_start(char *const *arguments, const int streams[3],
			       const sigset_t *blocked);
