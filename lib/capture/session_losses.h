// SPDX-License-Identifier: LGPL-2.1-or-later
/* Counts a session's lost events, by comparing what it has with the kernel's counters. */
#pragma once

#include "capture/losses.h"
#include "capture/session.h"
#include "file/header.h"

/* One for each instance of a header. */
struct loss_report {
	ARRAY(struct event_counts) all;
};

/*
 * Adds each instance's losses and disruptions to @header, which is from session_start_header(). The
 * events are taken to be those that the kernel says were read, unless the session has
 * ->count_events, or @reader (which may be NULL) has had them.
 */
MUST_CHECK int session_count_losses(const struct session *session, const struct live_reader *reader,
				    struct trace_header *header, struct loss_report *losses);

/* Adds the totals to @result. Logs the losses too, but not a checkpoint's: the end will. */
void loss_report_deliver(const struct loss_report *losses, const struct session *session,
			 const struct trace_header *header, struct recording_result *result);

void loss_report_free(struct loss_report *losses);
