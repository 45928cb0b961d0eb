// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes the markers that analyze/annotations.h reads. */
#pragma once

#include <sys/types.h>

#include "base/base.h"

/* Each writes to an instance of the running kernel. */
MUST_CHECK int annotate_moment(const char *instance, const char *name);
MUST_CHECK int annotate_new_task(const char *instance, pid_t pid);
MUST_CHECK int annotate_running_task(const char *instance, pid_t pid,
				     pid_t in_trace); /* passes over one that has gone */
MUST_CHECK int annotate_devices(const char *instance);
