// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes a map from a link's brackets. docs/machines.md has the argument for its bound. */
#pragma once

#include "clock/link.h"

/*
 * Uses the brackets of @cpu, or all of them for ANY_CPU. The map follows the line of @shared,
 * unless that is NULL or leaves those brackets. -ENOLINK if they give no rate.
 */
MUST_CHECK int link_fit(struct clock_map *map, const struct clock_link *link, uint32_t cpu,
			const struct clock_map *shared);

/* Adds a knot to a map without steps. One that does not rise on both axes is passed over. */
MUST_CHECK int link_map_add_knot(struct clock_map *map, uint64_t value, uint64_t reference);
