// SPDX-License-Identifier: LGPL-2.1-or-later
/* The CLOCK_SERIES option: the samples of one clock, as a file stores them. */
#pragma once

#include "clock/calibration.h"
#include "file/header.h"

/* Stores each series with the first instance on its clock, or else with the top level. */
MUST_CHECK int extension_add_calibration(struct trace_header *header,
					 const struct calibration *calibration);

/* Gathers the series of all instances. */
MUST_CHECK int extension_get_calibration(const struct trace_header *header,
					 struct calibration *calibration);

/* Decodes one CLOCK_SERIES into a zeroed @series, whose samples the caller frees in any case. */
MUST_CHECK int extension_decode_series(struct span option, bool big_endian,
				       struct clock_series *series);
