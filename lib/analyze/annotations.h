// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What a verb that records for itself knows and the kernel's events do not say: whom it follows,
 * when it started and stopped, and what the disks are called. It writes this into its trace as
 * markers, so that the file gives the same answer later. docs/analysis.md has their form.
 */
#pragma once

#include "analyze/analysis.h"

#define DEVICE_MINOR_BITS 20

int annotations_subscribe(struct analysis *analysis);

/* Each writes to an instance of the running kernel. */
int annotate_moment(const char *instance, const char *name);
int annotate_new_task(const char *instance, pid_t pid);
int annotate_running_task(const char *instance, pid_t pid); /* passes over one that has gone */
int annotate_devices(const char *instance);
