// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What a session has to know to finish its file. Every member is also a note in the journal, from
 * which `recover` gets it back after a kill. So members are read directly, but changed only through
 * the calls here. Texts belong to the journal, and are "" when they have not been set.
 */
#pragma once

#include "file/codec.h"
#include "tracefs/journal.h"

/* Journals hold these numbers. */
enum session_phase {
	PHASE_SETUP = 0,
	PHASE_TRACING = 1, /* the kernel has data that the spool lacks */
	PHASE_DRAINED = 2, /* the spool has it all */
	PHASE_WRITTEN = 3,
};

struct session_state {
	enum session_phase phase;
	int cpu_count;
	const char *output; /* absolute; "" for a live reader or a sender */
	const char *spool_path, *spool_identity;

	/* As the destination and the plan have them: */
	int file_version;
	enum codec codec;
	int64_t max_kb;
	bool all_formats, date;
	const char *ts_offset, *extra_clock;
	const char *hooks; /* a line each */

	uint64_t trace_id; /* 0 unless companions refer to it */
	int companion_count;

	bool extracted;		    /* the buffers were filled before the session began */
	const char *last_boot_info; /* "" unless that was in an earlier boot */
	bool count_events;	    /* the spool may not have all that the kernel says was read */
};

/* Journals hold these letters. */
enum instance_kind {
	KIND_PAGES = 'p',
	KIND_SNAPSHOT = 's', /* the pages of its snapshot buffer */
	KIND_TEXT = 't',     /* a latency tracer's report */
};

struct session_instance {
	char *name; /* the session's own copy */
	enum instance_kind kind;
	uint32_t page_size;
	int64_t buffer_kb;
	const char *header_page; /* the text of that file */
	const char *clock;
	bool tsc2nsec;
	bool has_arguments; /* its tracer records those of functions */
	const char *setup;  /* the text of OPTION_SETUP */
	const char *events; /* those that have been on, a line each */

	/* Counters as stats_read() gives them, at the start and at the end: */
	const char *stats_before, *stats_after;
	const char *snapshot_stats_before, *snapshot_stats_after;
	bool had_snapshot;     /* its snapshot buffer held someone else's events at the start */
	bool snapshot_drained; /* a checkpoint has taken pages out of that buffer */
};

/* Fills all of @state even if it fails. An empty journal gives the state of a new session. */
MUST_CHECK int session_state_load(const struct journal *journal, struct session_state *state);

/* Journals each member in which @next differs, and only then changes it in @state. */
MUST_CHECK int session_state_save(struct journal *journal, struct session_state *state,
				  const struct session_state *next);

/* The same for an instance, of which they only read ->name. */
MUST_CHECK int session_instance_load(const struct journal *journal,
				     struct session_instance *instance);
MUST_CHECK int session_instance_save(struct journal *journal, struct session_instance *instance,
				     const struct session_instance *next);

/* Adds the names of the instances that have been saved whole, in that order. */
MUST_CHECK int session_instance_names(const struct journal *journal, struct names *into);
