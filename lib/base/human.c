// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/human.h"

#include <math.h>
#include <stdio.h>

static struct short_text scaled(double value, double step, const char *const units[4])
{
	struct short_text result;
	int unit = 0;

	for (; unit < 3 && fabs(value) >= 999.5; unit++)
		value /= step;
	int decimals = !unit || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;

	snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value, units[unit]);
	return result;
}

struct short_text human_duration(int64_t ns)
{
	return scaled((double)ns, 1000, (const char *const[]){ "ns", "us", "ms", "s" });
}

struct short_text human_size(uint64_t bytes)
{
	return scaled((double)bytes, 1024, (const char *const[]){ "B", "KiB", "MiB", "GiB" });
}

struct short_text exact_seconds(uint64_t ns)
{
	struct short_text result;

	snprintf(result.text, sizeof(result.text), "%" PRIu64 ".%09" PRIu64, ns / NS_PER_SEC,
		 ns % NS_PER_SEC);
	return result;
}
