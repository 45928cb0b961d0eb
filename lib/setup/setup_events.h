// SPDX-License-Identifier: LGPL-2.1-or-later
/* Applies the events of a plan, with their filters and triggers. @known is from events_list(). */
#pragma once

#include "setup/plan.h"
#include "tracefs/journal.h"

/* Whether the instance names it, and does not exclude it. */
bool event_is_chosen(const struct plan_instance *instance, const char *event);

/* Sets the filters and triggers. With @exclusive, the chosen events lose any other filter. */
MUST_CHECK int events_prepare(struct journal *journal, const struct names *known,
			      const struct plan_instance *instance, bool exclusive);

/* Switches the chosen events on. With @exclusive, all others go off. */
MUST_CHECK int events_enable(struct journal *journal, const struct names *known,
			     const struct plan_instance *instance, bool exclusive);

/* Takes the plan's triggers that fire only N times away, or adds them again with a full count. */
MUST_CHECK int events_arm_counted_triggers(struct journal *journal, const struct names *known,
					   const struct plan_instance *instance, bool armed);
