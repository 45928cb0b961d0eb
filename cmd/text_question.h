// SPDX-License-Identifier: LGPL-2.1-or-later
/* What hist and mem have in common: they read files, and print one text in trace-cmd's layout. */
#pragma once

#include "analyze/pass.h"
#include "selection.h"

/* Starts as zeroes. It is the first member of a verb's settings. */
struct text_question {
	struct selection selection;
	struct pass pass;
	struct buffer out;
};

/* Reads the flags, opens the files, and prints what @count leaves in ->out. */
MUST_CHECK int text_question_run(struct text_question *question, const struct verb *verb, int argc,
				 char **argv, int (*count)(struct text_question *question));
