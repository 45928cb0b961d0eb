// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A live trace is the events of a recording as they happen, with no file. It is an ordinary
 * timeline whose page sources are the kernel's buffers, and whose clock model grows with each round
 * of samples. A handler is given the events in order, a little after they happen.
 */
#pragma once

#include "capture/destination.h"
#include "remote/controller.h"
#include "setup/plan.h"
#include "timeline/scan.h"

/* All but ->begin are called on one of the recorder's threads. A failure ends the recording. */
struct live_handler {
	/* Before tracing starts. The scan has the tracks and the catalog, but no events. */
	int (*begin)(struct scan *scan, void *context);
	/* It is the current event of the scan's timeline. */
	int (*event)(const struct event *event, void *context);
	/* Optional: that was all for now. */
	int (*pause)(void *context);
	/* Optional, before ->event: its task has a new name in the catalog. */
	void (*renamed)(const struct event *event, void *context);
	void *context;
};

struct live;

/*
 * Makes @plan give its events to @handler, instead of to a file, when it is run. @timeline is as
 * --timeline has it, or NULL. *@controller is the one that the recording has by the time that it
 * starts, if it has other machines; either may be NULL. The scan lasts until live_free().
 */
struct live *live_attach(struct plan *plan, struct destination *destination, const char *timeline,
			 struct controller *const *controller, const struct live_handler *handler);
void live_free(struct live *live);
