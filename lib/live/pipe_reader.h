// SPDX-License-Identifier: LGPL-2.1-or-later
/* The events of one CPU's trace_pipe_raw, as they come. */
#pragma once

#include "timeline/timeline.h"

struct pipe_reader {
	int fd; /* non-blocking; the caller's */
	struct page_layout layout;
	uint8_t *pages; /* two, so that a record outlasts the search for the next */
	bool on_second_page;
	struct page_reader page;
	/* A page may hold nothing but padding: these wait for the next event. */
	int64_t lost;
	bool turned_page;
};

int pipe_reader_init(struct pipe_reader *reader, int fd, struct page_layout layout);
void pipe_reader_free(struct pipe_reader *reader);

/* Returns 1, having set all of @record but ->ts and ->stream; or 0 if there is no event yet. */
int pipe_reader_next(struct pipe_reader *reader, struct record *record);
