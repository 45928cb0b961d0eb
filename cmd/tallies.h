// SPDX-License-Identifier: LGPL-2.1-or-later
/* What hist and mem have in common: they read files, and print one text in trace-cmd's layout. */
#pragma once

#include "analyze/analysis.h"
#include "selection.h"

/* Starts as zeroes. It is the first member of a verb's settings. */
struct tallies {
	struct selection selection;
	struct analysis analysis;
	struct buffer out;
};

/* Reads the flags, opens the files, and prints what @count leaves in ->out. */
int tallies_run(struct tallies *tallies, const struct verb *verb, int argc, char **argv,
		int (*count)(struct tallies *tallies));
