// SPDX-License-Identifier: LGPL-2.1-or-later
/* The running kernel's event formats as a trace, so that `check-events` can read them as one. */
#pragma once

#include "base/base.h"

/* Returns a file in memory: a trace without events that has every format of the running kernel. */
MUST_CHECK int formats_file_create(void);
