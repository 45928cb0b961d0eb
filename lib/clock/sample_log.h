// SPDX-License-Identifier: LGPL-2.1-or-later
/* The entries of a sampler's log. They never leave the boot that wrote them. */
#pragma once

#include "base/buffer.h"
#include "clock/calibration.h"

void sample_log_add(struct buffer *log, const struct clock_traits *traits, uint32_t cpu,
		    const struct clock_sample *sample);
