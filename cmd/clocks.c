// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/clock_summary.h"
#include "verb.h"

struct settings {
	struct timeline_options timeline;
	bool json;
};

static int add_input(void *settings, const char *path, size_t detail)
{
	return array_append(&((struct settings *)settings)->timeline.inputs,
			    (struct timeline_input){ path });
}

static const struct flag flags[] = {
	{ 'i', NULL, "FILE", "read this file (default trace.dat); repeat it for several",
	  add_input },
	{ 0, "timeline", "CLOCK",
	  "give the bounds onto this clock, as report --timeline would use it",
	  SETS_TEXT(struct settings, timeline.clock) },
	{ 0, "json", NULL, "print JSON", SETS_TRUE(struct settings, json) },
	{},
};

static int print_clocks(const struct timeline *timeline, bool json)
{
	CLEANUP(clock_summaries_free) struct clock_summaries summaries = {};
	AUTO_BUFFER out = {};

	TRY(clock_summaries_make(&summaries, timeline));
	(json ? clock_summaries_print_json : clock_summaries_print)(&summaries, &out);
	TRY(buffer_check(&out));
	fwrite(out.data, 1, out.size, stdout);
	return timeline_check(timeline);
}

static void settings_free(struct settings *settings)
{
	array_free(&settings->timeline.inputs);
}

static int run(const struct verb *verb, int argc, char **argv)
{
	CLEANUP(settings_free) struct settings settings = {};
	int first = parse_flags(verb, argc, argv, &settings);

	TRY(first);
	while (first < argc || !settings.timeline.inputs.count)
		TRY(add_input(&settings, first < argc ? argv[first++] : "trace.dat", 0));
	struct timeline *timeline = timeline_open(&settings.timeline);

	if (!timeline)
		return error_code();
	int status = print_clocks(timeline, settings.json);

	timeline_close(timeline);
	return status;
}

VERB(clocks) = {
	.name = "clocks",
	.topic = TOPIC_READ,
	.summary = "show each instance's clock, its calibration and its error bound",
	.operands = "[FILE...]",
	.description =
		"Shows, for each instance of a trace: its clock, how that was sampled and how often, its frequency, its offset and drift against mono_raw, the skew between CPUs, any steps, and how far a time on the report's timeline may be from the truth.",
	.example = "ticktrace clocks -i trace.dat\nticktrace clocks --json --timeline tai",
	.groups = { { flags } },
	.run = run,
};
