// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/snapshot.h"

#include "base/log.h"
#include "base/saved_error.h"
#include "capture/disruption.h"
#include "tracefs/cpu_stats.h"
#include "tracefs/setting.h"

int snapshot_suspend_triggers(struct session *session, bool suspended)
{
	return journal_suspend_commands(session->journal, command_takes_snapshots, suspended);
}

/* Only the live buffer shows its counters. The kernel refuses to swap for a hist trigger's sake. */
static int read_snapshot_stats(const struct session *session, const char *instance,
			       struct buffer *stats)
{
	struct saved_error first = {};

	TRY(kernel_write(instance, "snapshot", "1"));
	error_keep_first(&first, stats_read(instance, session->state.cpu_count, stats));
	error_keep_first(&first, kernel_write(instance, "snapshot", "1"));
	return error_restore(&first);
}

static int clear_both(const char *instance)
{
	if (snapshot_state(instance) == SNAPSHOT_IN_USE)
		log_warning("recording discards the snapshot that %s holds",
			    kernel_label(instance).text);
	if (kernel_write(instance, "snapshot", "2") < 0 && error_code() != -EBUSY)
		return error_code();
	return kernel_write(instance, "trace", "");
}

int snapshot_begin(struct session *session, const char *instance, bool clears,
		   struct snapshot_start *found)
{
	if (clears)
		return clear_both(instance);
	enum snapshot_state state = journal_created(session->journal, instance)
					    ? SNAPSHOT_FREED
					    : snapshot_state(instance);

	found->in_use = state == SNAPSHOT_IN_USE;
	if (state != SNAPSHOT_FREED && read_snapshot_stats(session, instance, &found->stats) < 0)
		found->stats.size = 0;
	return 0;
}

/* How many CPUs have the same counters in both texts. With @busy_only, zeroes do not count. */
static int count_alike(const struct session *session, const char *text, const char *other,
		       bool busy_only)
{
	int count = 0;

	for (int cpu = 0; cpu < session->state.cpu_count; cpu++) {
		struct cpu_stats a = stats_next(&text), b = stats_next(&other);

		count += !memcmp(&a, &b, sizeof(a)) && (!busy_only || a.entries || a.read);
	}
	return count;
}

int snapshot_end(struct session *session, struct session_instance *instance)
{
	const char *name = instance->name;
	AUTO_BUFFER snapshot = {};
	AUTO_BUFFER live = {};

	if (instance->kind != KIND_PAGES || session->state.extracted)
		return 0;
	enum snapshot_state state = snapshot_state(name);

	if (state == SNAPSHOT_FREED)
		return 0;
	if (read_snapshot_stats(session, name, &snapshot) < 0) {
		if (state == SNAPSHOT_IN_USE || instance->snapshot_drained)
			disruption_note(session, instance,
					"a hist trigger has taken a snapshot; " COUNT_UNKNOWN);
		return !instance->had_snapshot;
	}
	if (count_alike(session, buffer_text(&snapshot), instance->snapshot_stats_before, false) ==
	    session->state.cpu_count)
		return 0;
	TRY(stats_read(name, session->state.cpu_count, &live));
	/* Then we may have seen one buffer twice. */
	if (count_alike(session, buffer_text(&snapshot), buffer_text(&live), true))
		disruption_note(
			session, instance,
			"snapshots were still being taken as the recording ended; " COUNT_UNKNOWN);
	if (instance->had_snapshot)
		disruption_note(session, instance,
				"a snapshot brought the events of an older one into the trace");
	TRY(session_instance_set(session, instance, snapshot_stats_after, buffer_text(&snapshot)));
	return 1;
}

bool snapshot_may_be_wiped(const struct session *session, const struct session_instance *instance)
{
	AUTO_BUFFER lines = {};

	if (instance->kind != KIND_PAGES || disruption_read(session, instance, &lines) < 0)
		return false;
	return strstr(buffer_text(&lines), WROTE_SNAPSHOT) ||
	       (lines.size && snapshot_state(instance->name) != SNAPSHOT_FREED);
}
