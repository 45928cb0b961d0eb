// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which of the kernel's events a plan means. An event is named "SYSTEM:EVENT". */
#pragma once

#include "setup/plan.h"
#include "tracefs/journal.h"

#define BUILT_IN_SYSTEM "ftrace"

/* Adds the events that can be switched on, and ftrace's own, which take filters and triggers. */
int events_list(struct names *into);

/* Adds the events of one system, from a directory that is tracefs or a copy of it. */
int events_list_system(const char *tracefs, const char *system, struct names *into);

bool event_matches(const char *pattern, const char *event);

/* Whether the instance names it, and does not exclude it. */
bool event_is_chosen(const struct plan_instance *instance, const char *event);

/* "events/SYSTEM/EVENT/@file". */
struct kernel_path event_file(const char *event, const char *file);

/* Fails, suggesting the nearest names, if @pattern matches none of @known. */
int events_check(const struct names *known, const char *pattern);

/* Sets the filters and triggers. With @exclusive, the chosen events lose any other filter. */
int events_prepare(struct journal *journal, const struct names *known,
		   const struct plan_instance *instance, bool exclusive);

/* Switches the chosen events on. With @exclusive, all others go off. */
int events_enable(struct journal *journal, const struct names *known,
		  const struct plan_instance *instance, bool exclusive);

/* Takes the plan's triggers that fire only N times away, or adds them again with a full count. */
int events_arm_counted_triggers(struct journal *journal, const struct names *known,
				const struct plan_instance *instance, bool armed);
