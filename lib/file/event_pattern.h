// SPDX-License-Identifier: LGPL-2.1-or-later
/* Names event types as trace-cmd's readers do: EVENT, SYSTEM or SYSTEM/EVENT, each a regex. */
#pragma once

#include <regex.h>

#include "file/format.h"

struct event_pattern {
	regex_t system, name;
	bool has_system;
};

/* Case is ignored, and ':' serves for '/'. Unless @partial, a regex must match a whole name. */
MUST_CHECK int event_pattern_compile(struct event_pattern *pattern, struct span text, bool partial);
void event_pattern_free(struct event_pattern *pattern);
bool event_pattern_matches(const struct event_pattern *pattern, const struct event_type *type);
