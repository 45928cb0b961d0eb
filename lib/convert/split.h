// SPDX-License-Identifier: LGPL-2.1-or-later
/* Cuts a trace into parts, each a whole trace with the clocks and options of the original. */
#pragma once

#include "base/progress.h"
#include "convert/part_layout.h"

enum split_unit {
	SPLIT_NOTHING,
	SPLIT_NS,
	SPLIT_EVENTS,
	SPLIT_PAGES, /* always for each CPU */
};

struct split_options {
	const char *input;
	const char *output; /* the part's name, or with ->repeat the stem of the names; or NULL */
	const char *start, *end; /* as report prints times, or NULL */
	enum split_unit unit;
	uint64_t size; /* of a part, in that unit */
	bool repeat, per_cpu;
	const struct cpu_set *cpus; /* only these, or NULL */
	struct kept_instances kept;
	const struct progress *progress;
	/* Told of each finished part, unless NULL. */
	void (*written)(const char *path, uint64_t events);
};

MUST_CHECK int split_file(const struct split_options *options);
