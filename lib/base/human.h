// SPDX-License-Identifier: LGPL-2.1-or-later
/* Quantities in the units in which people read them. */
#pragma once

#include "base/base.h"

/* Returned by value, so that printf("%s", human_duration(ns).text) needs no buffer. */
struct short_text {
	char text[32];
};

/* Three significant digits: "850 ns", "12.4 us", "1.50 s". */
struct short_text human_duration(int64_t ns);

/* "512 B", "1.25 MiB". */
struct short_text human_size(uint64_t bytes);

/* Seconds with nine decimals, as report -t prints them and --from reads them. */
struct short_text exact_seconds(uint64_t ns);
