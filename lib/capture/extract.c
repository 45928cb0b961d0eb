// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/extract.h"

#include <fcntl.h>

#include "base/io.h"
#include "base/log.h"
#include "capture/file_check.h"
#include "capture/placement.h"
#include "capture/starvation.h"
#include "file/header.h"
#include "setup/setup.h"
#include "tracefs/cpu_stats.h"
#include "tracefs/persistent.h"
#include "tracefs/setting.h"

static int add_idle_instances(struct names *chosen)
{
	AUTO_NAMES all = {};

	TRY(kernel_list("", "instances", true, &all));
	array_for_each(name, &all.all) {
		if (names_have(chosen, *name))
			continue;
		AUTO_BUFFER last_boot = {};

		TRY(persistent_last_boot(*name, &last_boot));
		if (last_boot.size)
			log_warning(
				"instance %s holds an earlier boot, which needs a file of its own; -B %s extracts it",
				*name, *name);
		else if (journal_check_idle(*name) < 0)
			log_warning("%s", error_message());
		else
			TRY(names_add(chosen, *name));
	}
	return 0;
}

static int choose_instances(const struct extraction *extraction, struct names *chosen)
{
	struct kernel_path file;
	const char *value;

	array_for_each(instance, &extraction->plan->instances) {
		TRY(kernel_require_instance(instance->name));
		TRY(names_add(chosen, instance->name));
		array_for_each(option, &instance->options.all)
			TRY(setup_find_option(*option, &file, &value));
	}
	if (extraction->every_instance)
		TRY(add_idle_instances(chosen));
	if (!chosen->all.count)
		return fail(ENOENT, "there is no instance to extract; -t extracts the top level");
	if (chosen->all.count >= INSTANCE_LIMIT)
		return fail(E2BIG, "a trace holds at most %d instances", INSTANCE_LIMIT - 1);
	if (extraction->snapshot && !kernel_has("", "snapshot"))
		return fail(ENOTSUP, "this kernel has no snapshot buffers");
	return 0;
}

/* A file has one kernel's symbols, tasks and clocks, so it is all of one boot. */
static int find_boot(const struct extraction *extraction, const struct names *chosen,
		     struct buffer *last_boot)
{
	TRY(persistent_last_boot(chosen->all.items[0], last_boot));
	array_for_each(name, &chosen->all) {
		AUTO_BUFFER own = {};

		TRY(persistent_last_boot(*name, &own));
		if (!streq(buffer_text(&own), buffer_text(last_boot)))
			return fail(
				EINVAL,
				"%s holds another boot than %s does; extract each to a file of its own",
				kernel_label(*name).text, kernel_label(chosen->all.items[0]).text);
	}
	if (last_boot->size && (extraction->destination->date || extraction->plan->tsc2nsec))
		return fail(
			EINVAL,
			"%s needs the clocks of the boot that instance %s is from, which are gone",
			extraction->destination->date ? "--date" : "--tsc2nsec",
			chosen->all.items[0]);
	return 0;
}

static int hint_at_others(const struct names *chosen, int cpu_count)
{
	struct cpu_stats total;
	AUTO_NAMES all = {};

	TRY(kernel_list("", "instances", true, &all));
	array_for_each(name, &all.all) {
		if (!names_have(chosen, *name) && journal_check_idle(*name) == 0 &&
		    stats_total(*name, cpu_count, &total) == 0 && total.entries)
			log_warning("instance %s has %" PRIu64
				    " events too; -B %s or -a extracts them",
				    *name, total.entries, *name);
	}
	return 0;
}

static int add_instance(struct session *session, const struct extraction *extraction,
			const char *name)
{
	const struct plan_instance *planned = plan_find_instance(extraction->plan, name);
	AUTO_FREE char *tracer = kernel_get(name, "current_tracer");
	struct kernel_path file;
	const char *value;

	if (!tracer)
		return error_code();
	if (planned->tracer && !streq(planned->tracer, tracer))
		return fail(EINVAL, "-p %s: the tracer of %s is %s", planned->tracer,
			    kernel_label(name).text, tracer);
	TRY(journal_claim_instance(session->journal, name));
	array_for_each(option, &planned->options.all) {
		TRY(setup_find_option(*option, &file, &value));
		TRY(journal_set(session->journal, name, file.text, value));
	}
	if (!extraction->snapshot && !tracer_reports_text(tracer) &&
	    snapshot_state(name) == SNAPSHOT_IN_USE)
		log_warning("a snapshot has taken events out of %s; -s extracts them",
			    kernel_label(name).text);
	bool as_events = extraction->as_events || (extraction->prefers_events && !planned->tracer);
	bool as_text = tracer_reports_text(tracer) && !as_events;

	/* Nothing says what an earlier boot's tracer was. */
	return session_add_instance(
		session, name,
		(struct session_instance){ .kind = as_text		  ? KIND_TEXT
						   : extraction->snapshot ? KIND_SNAPSHOT
									  : KIND_PAGES,
					   .tsc2nsec = extraction->plan->tsc2nsec,
					   .has_arguments = session->state.last_boot_info[0] &&
							    kernel_has("", "options/func-args") });
}

static int copy_start_samples(const struct session *session)
{
	AUTO_BUFFER samples = {};

	if (read_file(START_CLOCKS_PATH, &samples) < 0)
		return error_code() == -ENOENT ? 0 : error_code();
	AUTO_CLOSE int fd = spool_open_file(&session->spool, session_clocks_name(0).text,
					    O_WRONLY | O_CREAT | O_EXCL);

	TRY(fd);
	return write_all(fd, samples.data, samples.size, session->spool.path);
}

static int drain(struct session *session)
{
	TRY(session_set(session, phase, PHASE_TRACING));
	return session_drain_rest(session);
}

static int extract(struct session *session, const struct extraction *extraction,
		   const struct names *chosen, const char *last_boot_info)
{
	TRY(session_begin(session, extraction->plan, extraction->destination));
	TRY(session_set(session, extracted, true));
	TRY(session_set(session, last_boot_info, last_boot_info));
	TRY(session_set(session, count_events, last_boot_info[0]));
	/* The buffers may hold events that have been switched off since. */
	TRY(session_set(session, all_formats, true));
	array_for_each(name, &chosen->all)
		TRY(add_instance(session, extraction, *name));
	TRY(file_check_session(session, extraction->plan, extraction->destination));
	if (chosen->all.count == 1 && !chosen->all.items[0][0])
		TRY(hint_at_others(chosen, session->state.cpu_count));
	if (last_boot_info[0])
		return drain(session);
	TRY(copy_start_samples(session));
	TRY(session_open_clocks(
		session, (struct clock_request){ .housekeeping = extraction->plan->housekeeping }));
	TRY(clock_log_round(&session->clocks, ROUND_EVERY_CPU));
	TRY(drain(session));
	/* A second round puts even the events that came meanwhile between two samples. */
	return clock_log_round(&session->clocks, ROUND_EVERY_CPU);
}

int extract_buffers(const struct extraction *extraction, const struct progress *progress,
		    struct recording_result *result)
{
	struct session session;
	AUTO_NAMES chosen = {};
	AUTO_BUFFER last_boot = {};

	*result = (struct recording_result){ .command_status = -1 };
	TRY(placement_enter(&(struct placement){}, extraction->plan->housekeeping));
	TRY(kernel_init());
	AUTO_STARVATION_WATCH *starvation = starvation_watch_open();

	if (!starvation)
		return error_code();
	TRY(choose_instances(extraction, &chosen));
	TRY(find_boot(extraction, &chosen, &last_boot));
	TRY(destination_check(extraction->destination));
	return session_finish(&session, UNDO_ALL,
			      extract(&session, extraction, &chosen, buffer_text(&last_boot)),
			      progress, result);
}
