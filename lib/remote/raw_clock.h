// SPDX-License-Identifier: LGPL-2.1-or-later
/* This machine's mono_raw, as the kernel's traces have it, for stamping round trips. */
#pragma once

#include "base/base.h"
#include <time.h>

/* A clock may tick coarsely, so these give the least and the most that it can truly be. */
uint64_t raw_clock_least(void);
uint64_t raw_clock_most(void);

/* What a time namespace adds to clock_gettime(@clock). */
int64_t namespace_offset_of(clockid_t clock);
