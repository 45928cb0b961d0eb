// SPDX-License-Identifier: LGPL-2.1-or-later
/* What record --profile and record -H add to a recording. */
#pragma once

#include "setup/plan.h"

/*
 * Adds to @instance the events that a profile is made of, with their stack traces, and the
 * function_graph tracer at depth 1 unless the instance has a tracer. With -S, do not call it.
 */
MUST_CHECK int profile_plan_add_standard(struct plan *plan, struct plan_instance *instance);

/* Checks @hook, adds its two events to @instance, and has it stored in the file. */
MUST_CHECK int profile_plan_add_hook(struct plan *plan, struct plan_instance *instance,
				     const char *hook);

/* record -G: stores hooks that make interrupts global, so that a report needs no -G. */
MUST_CHECK int profile_plan_make_interrupts_global(struct plan *plan);
