// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * One trace on its way to a file. All that the file needs is kept in the journal's notes and in
 * the spool, and never only in memory, so `record`, `extract` and `recover` end in the same way.
 */
#pragma once

#include "capture/clock_log.h"
#include "capture/name_log.h"
#include "capture/recording.h"
#include "capture/spool.h"

struct cpu_reader;

#define MAPS_FILE "maps"

enum instance_kind {
	KIND_PAGES = 'p',
	KIND_SNAPSHOT = 's',
	KIND_TEXT = 't',
};

enum session_phase {
	PHASE_SETUP = '0',
	PHASE_TRACING, /* the kernel has data that we lack */
	PHASE_DRAINED, /* the spool has it all */
	PHASE_WRITTEN,
};

/* Its other notes, with its name as their subject, are listed in session.c. */
struct session_instance {
	char *name;
	enum instance_kind kind;
	uint32_t page_size;
};

struct session {
	struct journal *journal;
	struct spool spool;
	struct clock_log clocks;
	struct name_log names;
	int cpu_count;
	ARRAY(struct session_instance) instances;
};

/* Starts a journal and a spool for @plan. Call session_close() even if it fails. */
int session_begin(struct session *session, const struct plan *plan,
		  const struct destination *destination);

/* Carries on with a dead journal, which it takes over. */
int session_resume(struct session *session, struct journal *journal);

/* Sends the file elsewhere. */
int session_set_output(struct session *session, const char *path);

/*
 * Adds an instance as it is now: of the kind @kind, unless its tracer reports text. @setup is the
 * start of its OPTION_SETUP.
 */
int session_add_instance(struct session *session, const char *name, enum instance_kind kind,
			 const char *setup);

/* Notes the names of the events that an instance has on, so that their formats are saved. */
int session_note_events(struct session *session, const char *name);

/* Opens ->clocks, with the clocks of the instances added to @request. */
int session_open_clocks(struct session *session, struct clock_request request);

/* The Nth file of clock samples. Each process that samples writes one of its own. */
struct spool_name session_clocks_name(unsigned index);

/* A note's text, or "". */
const char *session_note(const struct session *session, const char *key, const char *subject);
int64_t session_number(const struct session *session, const char *key, const char *subject);

enum session_phase session_phase(const struct session *session);
int session_set_phase(struct session *session, enum session_phase phase);

/* With @snapshot, it reads the buffer that a snapshot has swapped out. */
int session_open_cpu_reader(const struct session *session, const struct session_instance *instance,
			    int cpu, bool snapshot, struct cpu_reader *reader);

/* How many more bytes may be drained, after @spooled, if the file is still to fit on its disk. */
int64_t session_room(const struct session *session, uint64_t spooled);
int session_fail_full(const struct session *session);

/* Switches tracing off in the instances. */
int session_stop(const struct session *session);

/* Moves what the kernel still has to the spool. It saves all that it can, and then fails. */
int session_drain_rest(struct session *session);

/* For a plan with a reader: a file with no events, and the end, once it has read them all. */
int session_open_live(const struct session *session, const struct live_reader *reader);
int session_end_live(struct session *session);
int session_report_losses(struct session *session, const struct live_reader *reader,
			  struct recording_result *result);

/* Notes the counters that an instance ends with. */
int session_note_stats(struct session *session, const char *name);

/*
 * Undoes the journal, writes the file if the session was sealed, and closes it. If the file cannot
 * be written, the data stays for `recover`. @failure, unless it is 0, is the calling thread's last
 * one, which cut the trace short: an older file is then not replaced, and it is what is returned.
 */
int session_finish(struct session *session, enum undo_scope scope, int failure,
		   const struct progress *progress, struct recording_result *result);

/* Leaves the journal and the spool on disk unless @erase. Safe on a zeroed structure. */
void session_close(struct session *session, bool erase);
