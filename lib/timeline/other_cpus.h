// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The CPUs that a selection leaves out. function_graph folds a call only if no CPU came between its
 * entry and its exit, and --cpu should not change that. They are read only if someone asks.
 */
#pragma once

#include "timeline/timeline.h"

/* What @options points to must outlive it. */
struct other_cpus *other_cpus_create(const struct timeline_options *options);
void other_cpus_free(struct other_cpus *other_cpus);

/*
 * A record of theirs, in the instance of @stream, that lies between @time on that stream and @next;
 * or NULL. Calls for one instance must go forward in time.
 */
const struct record *other_cpus_between(struct other_cpus *other_cpus, const struct stream *stream,
					uint64_t time, const struct record *next);
