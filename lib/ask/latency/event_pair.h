// SPDX-License-Identifier: LGPL-2.1-or-later
/* Times from any one event to another that agrees with it in some fields. */
#pragma once

#include "ask/latency/latency.h"

/* Fails unless the two types have the fields that @options name. */
int event_pair_check(const struct latency_options *options, const struct event_type *start,
		     const struct event_type *end);

/* Fails, naming the nearest, unless the trace has both events and their fields. */
int event_pair_subscribe(struct latency *latency);

void event_pair_free(struct event_pair *pair);
