// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/clocks.h"

#include <stdio.h>

#define TSC2NSEC_NAME "tsc2nsec"

static const struct {
	const char *name;
	bool counts_ns, is_timeline;
} clocks[CLK_COUNT + 1] = {
	[CLK_LOCAL] = { "local", true, true },	     [CLK_GLOBAL] = { "global", true, false },
	[CLK_PERF] = { "perf", true, false },	     [CLK_MONO] = { "mono", true, true },
	[CLK_MONO_RAW] = { "mono_raw", true, true }, [CLK_BOOT] = { "boot", true, true },
	[CLK_TAI] = { "tai", true, true },	     [CLK_UPTIME] = { "uptime", false, false },
	[CLK_COUNTER] = { "counter", false, false }, [CLK_TSC] = { "x86-tsc", false, false },
	[CLK_REALTIME] = { "realtime", true, true }, [CLK_UNKNOWN] = { "unknown", false, false },
};

const char *clock_name(enum clock_id id)
{
	return clocks[id].name;
}

enum clock_id clock_find(const char *name)
{
	enum clock_id id = 0;

	if (!strcasecmp(name, TSC2NSEC_NAME))
		return CLK_TSC;
	while (id < CLK_COUNT && strcasecmp(name, clocks[id].name) != 0)
		id++;
	return id;
}

bool clock_counts_ns(enum clock_id id)
{
	return clocks[id].counts_ns;
}

struct short_text clock_reading_text(enum clock_id id, uint64_t value)
{
	struct short_text result = exact_seconds(value);

	if (!clock_counts_ns(id))
		snprintf(result.text, sizeof(result.text), "%" PRIu64, value);
	return result;
}

int timeline_clock_parse(const char *name, enum clock_id *id)
{
	*id = clock_find(name);
	if (clocks[*id].is_timeline || !strcasecmp(name, TSC2NSEC_NAME))
		return 0;
	return fail(
		EINVAL,
		"'%s' is not a timeline; use mono, mono_raw, boot, tai, realtime, local or tsc2nsec",
		name);
}

const char *timeline_clock_name(enum clock_id id)
{
	return id == CLK_TSC ? TSC2NSEC_NAME : clock_name(id);
}

char *selected_clock(struct span trace_clock)
{
	const uint8_t *open =
		trace_clock.size ? memchr(trace_clock.data, '[', trace_clock.size) : NULL;
	const uint8_t *close =
		open ? memchr(open, ']', trace_clock.data + trace_clock.size - open) : NULL;

	if (close)
		return string_format("%.*s", (int)(close - open - 1), open + 1);
	error_set(EINVAL, "trace_clock shows no selected clock");
	return NULL;
}
