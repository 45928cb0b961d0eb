// SPDX-License-Identifier: LGPL-2.1-or-later
/* The other machines of a recording, with which it goes through its stages in step. */
#pragma once

#include "base/buffer.h"

struct session;

/* Messages carry these numbers. */
enum recording_stage {
	STAGE_NONE = 0,
	STAGE_CHECKED = 1,  /* the plan is sound, and the kernel is untouched */
	STAGE_SET_UP = 2,   /* the instances are ready, but the threads are not */
	STAGE_READY = 3,    /* tracing is about to be switched on */
	STAGE_TRACING = 4,  /* the command is about to run */
	STAGE_STOPPING = 5, /* tracing is about to be switched off */
	STAGE_STOPPED = 6,  /* it is off, and the clocks are about to be sampled a last time */
	STAGE_DRAINED = 7,  /* nothing more comes from the kernel */
};

/* All zeroes is none. remote/controller.h and remote/sender.h have one each. */
struct recording_peers {
	/* Waits for the others as far as need be. Up to STAGE_TRACING, a failure ends the start. */
	int (*reach)(enum recording_stage stage, struct session *session, void *context);
	/* In place of the stages that are left, if the start has failed. */
	void (*abandon)(void *context);
	/* After STAGE_SET_UP: appends the ids of its threads and processes, as words. */
	void (*list_tasks)(struct buffer *ids, void *context);
	/* Optional: a file that is readable once the recording is to end. */
	int (*over_fd)(void *context);
	void *context;
};
