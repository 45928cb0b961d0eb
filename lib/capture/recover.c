// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdio.h>

#include "base/log.h"
#include "base/saved_error.h"
#include "capture/placement.h"
#include "capture/session.h"
#include "capture/starvation.h"

/* Tracing has gone on since the kill, so the kernel has the end of the trace. */
static int drain_interrupted(struct session *session)
{
	if (!session->state.last_boot_info[0] &&
	    (session_open_clocks(session, (struct clock_request){}) < 0 ||
	     clock_log_round(&session->clocks, ROUND_EVERY_CPU) < 0))
		log_warning("%s", error_message());
	/* If something has gone, such as an instance, the rest is still the best trace there is. */
	if (session_drain_rest(session) < 0)
		log_warning("%s", error_message());
	return session->state.phase == PHASE_DRAINED ? 0 : error_code();
}

/* Its disk may just not be mounted, so the journal stays. The kernel cannot wait for that. */
static int restore_without_spool(struct session *session)
{
	struct saved_error cause = error_save();

	if (session->state.phase == PHASE_TRACING) {
		array_for_each(instance, &session->instances)
			IGNORE_FAILURE(session_note_stats(session, instance));
		TRY(session_set(session, phase, PHASE_DRAINED));
	}
	TRY(journal_undo(session->journal, UNDO_ALL, session->state.output));
	return fail(
		-cause.code,
		"the kernel is restored, but not the trace: %s; mend that and try again, or run 'ticktrace recover --discard'",
		cause.message);
}

static int resume(struct session *session, struct journal *journal,
		  const struct recovery_options *options)
{
	struct saved_error no_spool = {};

	error_keep_first(&no_spool, session_resume(session, journal));
	TRY(journal_lock_instances(journal));
	enum session_phase phase = session->state.phase;

	if (phase == PHASE_TRACING && !session->state.extracted)
		IGNORE_FAILURE(session_stop(session));
	if (options->discard || (phase != PHASE_TRACING && phase != PHASE_DRAINED))
		return session_set(session, phase, PHASE_WRITTEN);
	if (phase == PHASE_TRACING)
		TRY(session_set(session, count_events, true));
	if (error_restore(&no_spool) < 0)
		return restore_without_spool(session);
	if (options->output)
		TRY(session_set_output(session, options->output));
	return phase == PHASE_TRACING ? drain_interrupted(session) : 0;
}

static int recover_one(struct journal *journal, const struct recovery_options *options)
{
	struct recording_result result = { .command_status = -1 };
	pid_t pid = journal_owner(journal);
	struct session session;

	if (resume(&session, journal, options) < 0) {
		session_close(&session, false);
		return error_code();
	}
	TRY(session_finish(&session, UNDO_ALL, 0, options->progress, &result));
	if (options->recovered)
		options->recovered(pid, &result, options->context);
	return 0;
}

static bool is_wanted(const struct journal *journal, const struct recovery_options *options)
{
	struct session_state state;

	if (options->owner && options->owner != journal_owner(journal))
		return false;
	return !options->only_senders ||
	       (session_state_load(journal, &state) == 0 && !state.output[0]);
}

/* A listener's machine need not have tracefs. */
static bool only_receives(const struct journal *journal)
{
	struct session_state state;

	return session_state_load(journal, &state) == 0 && state.companion_count &&
	       !state.cpu_count;
}

int recording_recover(const struct recovery_options *options)
{
	struct saved_error first = {}, no_tracefs = {};
	struct journal *journal;
	char last[NAME_MAX] = "";
	int count = 0, found;

	TRY(placement_enter(&(struct placement){}, NULL));
	error_keep_first(&no_tracefs, kernel_init());
	AUTO_STARVATION_WATCH *starvation = starvation_watch_open();

	if (!starvation)
		return error_code();
	while ((found = journal_adopt(last, &journal)) > 0) {
		snprintf(last, sizeof(last), "%s", journal_name(journal));
		if (!is_wanted(journal, options) || (no_tracefs.code && !only_receives(journal))) {
			journal_close(journal, false);
			continue;
		}
		if (count++ && options->output) {
			journal_close(journal, false);
			log_warning("another recording waits; run 'ticktrace recover' again");
			break;
		}
		int result = recover_one(journal, options);

		if (result < 0 && first.code)
			log_error("%s", error_message());
		error_keep_first(&first, result);
	}
	if (!count)
		TRY(error_restore(&no_tracefs));
	TRY(found);
	return first.code ? error_restore(&first) : count;
}
