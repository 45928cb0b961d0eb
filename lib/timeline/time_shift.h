// SPDX-License-Identifier: LGPL-2.1-or-later
/* The TIME_SHIFT option: how a guest's clock related to its host's. */
#pragma once

#include "file/header.h"

struct time_shift;

/* Sets *@shift to NULL if @guest has no such option. It points into the header. */
MUST_CHECK int time_shift_load(const struct trace_header *guest, struct time_shift **shift);
void time_shift_free(struct time_shift *shift);

uint64_t time_shift_apply(const struct time_shift *shift, uint32_t cpu, uint64_t time);
