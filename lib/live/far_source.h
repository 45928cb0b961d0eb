// SPDX-License-Identifier: LGPL-2.1-or-later
/* Another machine in a live trace. Its pages and its news come from its inbox. */
#pragma once

#include "file/task_names.h"
#include "remote/far_machine.h"
#include "timeline/timeline.h"

struct far_source {
	struct inbox *inbox;
	struct trace_header header; /* its description's, with the link */
	struct trace_source sections;
	struct task_names names;
	bool has_ended;
	/* For the caller to set: */
	struct live_input input;
	struct source *source;
};

/* Fills a zeroed @far in. */
MUST_CHECK int far_source_describe(struct far_source *far, struct far_machine *machine);
void far_source_free(struct far_source *far);

struct page_source *far_source_open_pages(struct far_source *far, const struct stream *stream);

/* Takes the new names and round trips. The new clock @samples are left to the caller. */
MUST_CHECK int far_source_update(struct far_source *far, struct buffer *samples);

/* The time on our own mono up to which its clock has been compared with ours. */
uint64_t far_source_measured_until(const struct far_source *far);
