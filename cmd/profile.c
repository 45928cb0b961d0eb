// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/profile/profile.h"
#include "answer.h"
#include "ask/profile/profile_plan.h"
#include "base/printable.h"
#include "live/live.h"
#include "recorder.h"

struct settings {
	struct recorder recorder;
	struct profile_options options;
	bool only_named;
	const char *output;
	struct live *live;
	struct profile *profile;
};

/* The live trace carries the plan's hooks, as a file does. */
static int add_hook(void *context, const char *hook, size_t detail)
{
	struct recorder *recorder = context;
	struct plan_instance *instance = recorder_instance(recorder);

	return instance ? profile_plan_add_hook(&recorder->plan, instance, hook) : error_code();
}

static const struct flag flags[] = {
	{ 'S', NULL, NULL, "trace only what other flags name",
	  SETS_TRUE(struct settings, only_named) },
	{ 'H', NULL, "HOOK", "also time this pair of events: START,FIELD/END,FIELD[,FLAGS]",
	  add_hook },
	{ 'G', NULL, NULL, "charge interrupts to their CPUs, not to tasks",
	  SETS_TRUE(struct settings, options.global_interrupts) },
	{ 0, "by-comm", NULL, "add up the tasks that have one name",
	  SETS_TRUE(struct settings, options.by_comm) },
	{ 'o', NULL, "FILE", "write the profile to FILE", SETS_TEXT(struct settings, output) },
	{},
};

static int open_profile(struct scan *scan, void *context)
{
	struct settings *settings = context;

	settings->profile = profile_open(scan, &settings->options);
	return settings->profile ? 0 : error_code();
}

static int add_event(const struct event *event, void *context)
{
	return profile_add(((struct settings *)context)->profile, event);
}

static int print_profile(struct settings *settings)
{
	AUTO_BUFFER out = {};

	TRY(profile_print(settings->profile, &out));
	if (settings->recorder.to_stderr && !settings->output)
		return write_text(STDERR_FILENO, &out, "standard error");
	return write_answer(&out, settings->output, NULL);
}

static void settings_free(struct settings *settings)
{
	profile_close(settings->profile);
	live_free(settings->live);
	recorder_free(&settings->recorder);
}

static int run(const struct verb *verb, int argc, char **argv)
{
	CLEANUP(settings_free) struct settings settings = {};
	struct recorder *recorder = &settings.recorder;
	int first = parse_flags(verb, argc, argv, &settings);

	TRY(first);
	TRY(check_answer_path(settings.output, NULL, NULL));
	if (!settings.only_named) {
		struct plan_instance *instance = recorder_instance(recorder);

		TRY(instance ? profile_plan_add_standard(&recorder->plan, instance) : error_code());
	}
	TRY(recorder_complete(recorder, argv + first));
	settings.live = live_attach(&recorder->plan, &recorder->destination, NULL, NULL,
				    &(struct live_handler){ .begin = open_profile,
							    .event = add_event,
							    .context = &settings });
	if (!settings.live)
		return error_code();
	int status = recorder_run(recorder);

	if (status < 0 || !settings.profile || recorder->result.command_failed_to_start)
		return status;
	int printed = print_profile(&settings);

	/* A reader such as head has had all that it wants. */
	return printed < 0 && printed != -EPIPE ? printed : status;
}

VERB(profile) = {
	.name = "profile",
	.topic = TOPIC_ANALYZE,
	.summary = "trace-cmd's profile of each task, made while the trace runs",
	.operands = "[COMMAND [ARGUMENT...]]",
	.description =
		"Does the work of 'record --profile' and 'report --profile' with no file between them, and takes record's flags. Unless -p names a tracer, function_graph runs at depth 1. Times are in nanoseconds.\n\n"
		"For a shorter answer, see 'ticktrace wall' and 'ticktrace latency'.",
	.example =
		"ticktrace profile -F sleep 1\nticktrace profile -S -H hrtimer_expire_entry,hrtimer/hrtimer_expire_exit,hrtimer,sp sleep 1",
	.groups = { { flags },
		    { recorder_setup_flags },
		    { recorder_time_flags },
		    { recorder_drain_flags },
		    { recorder_run_flags },
		    { recorder_refused_flags } },
	.takes_command = true,
	.run = run,
};
