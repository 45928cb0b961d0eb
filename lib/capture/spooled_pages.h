// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads back the pages that a session has drained, to write them or to learn what they hold. */
#pragma once

#include "capture/session.h"
#include "ring/page.h"

MUST_CHECK int spooled_pages_layout(const struct session_instance *instance,
				    struct page_layout *layout);

MUST_CHECK int spooled_pages_open(const struct session *session,
				  const struct session_instance *instance, uint32_t cpu,
				  struct spool_reader *reader);

MUST_CHECK int spooled_pages_count_events(const struct session *session,
					  const struct session_instance *instance, uint32_t cpu,
					  uint64_t *count);

/* False if no event of the session has a field that could hold an address in the kernel. */
bool spooled_pages_need_symbols(const struct session *session);
