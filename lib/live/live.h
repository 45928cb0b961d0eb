// SPDX-License-Identifier: LGPL-2.1-or-later
/* The events of a recording as they happen, in the order of one timeline, with no file. */
#pragma once

#include "capture/destination.h"
#include "setup/plan.h"
#include "timeline/scan.h"

/* All but ->begin are called on one of the recorder's threads. A failure ends the recording. */
struct live_handler {
	/* Before tracing starts. The scan has the tracks and the catalog, but no events. */
	int (*begin)(struct scan *scan, void *context);
	/* @next is the one that follows on that CPU, or NULL if there is none yet. */
	int (*event)(const struct event *event, const struct record *next, void *context);
	/* Optional: that was all for now. */
	int (*pause)(void *context);
	/* Optional, before ->event: its task has a new name in the catalog. */
	void (*renamed)(const struct event *event, void *context);
	void *context;
};

struct live;

/*
 * Makes @plan give its events to @handler, instead of to a file, when it is run. @timeline is as
 * --timeline has it, or NULL. The scan lasts until live_free().
 */
struct live *live_attach(struct plan *plan, struct destination *destination, const char *timeline,
			 const struct live_handler *handler);
void live_free(struct live *live);
