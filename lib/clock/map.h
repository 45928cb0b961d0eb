// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once
#include "clock/calibration.h"
struct map_cursor {
	int unused;
};
uint64_t map_cursor_apply(struct map_cursor *cursor, uint64_t value);
