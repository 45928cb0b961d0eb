// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a recording does differently when its trace goes to a sender (destination.h). */
#pragma once

#include "capture/drain.h"
#include "capture/page_sink.h"

/* Fails if the plan needs the pages to stay on this machine. */
MUST_CHECK int sending_check_plan(const struct plan *plan);

MUST_CHECK int sender_sink_open(struct page_sink *sink, const struct session *session,
				const struct session_instance *instance, int cpu);

/* Sends the pages that are still being filled, so that a link which is cut takes little with it. */
MUST_CHECK int sending_flush(struct session *session, struct drain *drain);
