// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes the markers that analyze/annotations.h reads. */
#pragma once

#include <sys/types.h>

/* Each writes to an instance of the running kernel. */
int annotate_moment(const char *instance, const char *name);
int annotate_new_task(const char *instance, pid_t pid);
int annotate_running_task(const char *instance, pid_t pid); /* passes over one that has gone */
int annotate_devices(const char *instance);
