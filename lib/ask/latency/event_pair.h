// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Times from any one event to another that agrees with it in some fields.
 *
 * The two lie on one machine, with one exception: if no machine has both kinds of event, as when a
 * client asks and a server answers, a start is paired with an end on any machine. That is known
 * only at the end of the trace, so both ways are followed until some machine has had both.
 */
#pragma once

#include "ask/latency/latency.h"

/* Fails unless the two types have the fields that @options name. */
MUST_CHECK int event_pair_check(const struct latency_options *options,
				const struct event_type *start, const struct event_type *end);

/* Fails, naming the nearest, unless the trace has both events and their fields. */
MUST_CHECK int event_pair_subscribe(struct latency *latency);

void event_pair_free(struct event_pair *pair);

/* Both accept NULL. The second adds the halves that were left over to those of its machine. */
void event_pair_abandon_all(struct event_pair *pair);
void event_pair_finish(struct event_pair *pair);

/* Sets ->across, if the answer's pairs could cross from one machine to another. */
MUST_CHECK int pairs_across_open(struct latency_answer *answer);
void pairs_across_free(struct pairs_across *across);

/* Whether they still may: no machine has had both events. */
bool pairs_cross_machines(const struct latency_answer *answer);
