// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/printable.h"
#include "layout.h"
#include "live/live.h"
#include "output_guard.h"
#include "recorder.h"
#include "text/printer.h"

#define FLUSH_SIZE 65536
#define PRINTS_HERE "stream prints the events here; 'ticktrace record' sends them"

struct settings {
	struct recorder recorder;
	const char *timeline;
	struct print_options printing;
	struct printer *printer;
	struct live *live;
	struct buffer lines;
};

static const struct flag stream_flags[] = {
	{ 0, "timeline", "CLOCK",
	  "show times on this clock: mono, mono_raw, boot, tai, realtime, local or tsc2nsec",
	  SETS_TEXT(struct settings, timeline) },
	{ 0, "nanoseconds", NULL, "show times with nine decimals",
	  SETS_TRUE(struct settings, printing.nanoseconds) },
	{ 'N', NULL, "HOST:PORT", .refusal = PRINTS_HERE },
	{ 'V', NULL, "CID:PORT", .refusal = PRINTS_HERE },
	{ 't', NULL, NULL, .refusal = PRINTS_HERE },
	{},
};

static void settings_free(struct settings *settings)
{
	printer_close(settings->printer);
	live_free(settings->live);
	buffer_free(&settings->lines);
	recorder_free(&settings->recorder);
}

static int open_printer(struct scan *scan, void *context)
{
	struct settings *settings = context;

	settings->printing.on_terminal = isatty(fileno(recorder_output(&settings->recorder)));
	TRY(layout_from_environment(&settings->printing));
	settings->printer = printer_open(scan, &settings->printing);
	return settings->printer ? 0 : error_code();
}

static int flush_lines(void *context)
{
	struct settings *settings = context;

	output_guard_enrol();
	int result = write_text(fileno(recorder_output(&settings->recorder)), &settings->lines,
				"the events");

	settings->lines.size = 0;
	return result;
}

static int print_event(const struct event *event, void *context)
{
	struct settings *settings = context;

	TRY(printer_line(settings->printer, event, &settings->lines));
	return settings->lines.size < FLUSH_SIZE ? 0 : flush_lines(settings);
}

static void forget_task(const struct event *event, void *context)
{
	printer_forget_task(((struct settings *)context)->printer, event);
}

static int check_machines(const struct controller_options *remote)
{
	if (remote->has_sync_interval && remote->sync_interval_ms <= SYNC_AT_ENDS)
		return fail(
			EINVAL,
			"--tsync-interval: live events are put in order by comparing the clocks");
	array_for_each(far, &remote->machines) {
		if (!plan_samples_periodically(&far->plan))
			return fail(
				EINVAL,
				"%s: --sync-interval 0: live events are put in order by the clock samples",
				far->address.name);
	}
	return 0;
}

static int run_stream(const struct verb *verb, int argc, char **argv)
{
	CLEANUP(settings_free) struct settings settings = {};
	int first = parse_flags(verb, argc, argv, &settings);

	TRY(first);
	TRY(recorder_complete(&settings.recorder, argv + first));
	TRY(check_machines(&settings.recorder.remote));
	settings.live = live_attach(&settings.recorder.plan, &settings.recorder.destination,
				    settings.timeline, &settings.recorder.controller,
				    &(struct live_handler){ .begin = open_printer,
							    .event = print_event,
							    .pause = flush_lines,
							    .renamed = forget_task,
							    .context = &settings });
	if (!settings.live)
		return error_code();
	int status = recorder_run(&settings.recorder);

	/* A reader such as head has had all that it wants. */
	status = status == -EPIPE ? 0 : status;
	return status < 0 ? status : recorder_check_lost(&settings.recorder) ?: status;
}

VERB(stream) = {
	.name = "stream",
	.topic = TOPIC_RECORD,
	.summary = "trace the kernel, and print the events as they happen",
	.operands = "[COMMAND [ARGUMENT...]]",
	.description =
		"Takes record's flags, but writes no file. Events of all instances and CPUs come out in order, whatever their clocks, one --sync-interval after they happen. If they come faster than they can be printed, the kernel's buffers fill, and the losses are reported.",
	.example =
		"ticktrace stream -e sched_process_exec\nticktrace stream -C mono -e irq -B net -C local -e net ping -c 1 localhost",
	.groups = { { recorder_setup_flags },
		    { stream_flags },
		    { recorder_time_flags },
		    { recorder_drain_flags },
		    { recorder_run_flags },
		    { recorder_machine_flags } },
	.takes_command = true,
	.run = run_stream,
};
