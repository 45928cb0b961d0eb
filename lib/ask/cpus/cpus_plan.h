// SPDX-License-Identifier: LGPL-2.1-or-later
/* What `cpus` records when it is not given a file. */
#pragma once

#include "ask/question_plan.h"

/* After question_plan_begin(). */
MUST_CHECK int cpus_plan(struct question_plan *question);
