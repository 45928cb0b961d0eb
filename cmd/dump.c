// SPDX-License-Identifier: LGPL-2.1-or-later
#include "text/dump.h"
#include "answer.h"
#include "verb.h"

struct settings {
	const char *input;
	bool validate, any_part;
	struct dump_parts parts;
};

static int select_part(void *settings, const char *value, size_t offset)
{
	((struct settings *)settings)->any_part = true;
	return flag_set_true(settings, value, offset);
}

static int select_all(void *context, const char *value, size_t detail)
{
	struct settings *settings = context;

	settings->any_part = true;
	memset(&settings->parts, true, sizeof(settings->parts));
	return 0;
}

#define PART(member) select_part, offsetof(struct settings, parts.member)

static const struct flag flags[] = {
	{ 'i', NULL, "FILE", "read this file (default trace.dat)",
	  SETS_TEXT(struct settings, input) },
	{ 'v', "validate", NULL, "check every section, checksum and page",
	  SETS_TRUE(struct settings, validate) },
	{ 0, "all", NULL, "everything below", select_all },
	{ 0, "summary", NULL, "a line for each part of the file (the default)", PART(summary) },
	{ 0, "head-page", NULL, "the layout of a ring-buffer page", PART(head_page) },
	{ 0, "head-event", NULL, "the layout of a record's header", PART(head_event) },
	{ 0, "ftrace-events", NULL, "the formats of the tracers' own events", PART(ftrace_events) },
	{ 0, "systems", NULL, "the event systems, and how many events each has", PART(systems) },
	{ 0, "events", NULL, "the formats of the events", PART(events) },
	{ 0, "kallsyms", NULL, "the kernel's symbols", PART(kallsyms) },
	{ 0, "printk", NULL, "the formats of trace_printk()", PART(printk) },
	{ 0, "cmd-lines", NULL, "the names of the tasks", PART(cmd_lines) },
	{ 0, "options", NULL,
	  "the options, with those nested in each instance: clock samples, set-up and losses",
	  PART(options) },
	{ 0, "flyrecord", NULL, "where each CPU's data is", PART(flyrecord) },
	{ 0, "clock", NULL, "each instance's clock", PART(clock) },
	{ 0, "sections", NULL, "where the sections of metadata are", PART(sections) },
	{ 0, "strings", .refusal = "the strings only name the sections, which --sections lists" },
	{},
};

static int run(const struct verb *verb, int argc, char **argv)
{
	struct settings settings = {};
	int first = parse_flags(verb, argc, argv, &settings);
	AUTO_BUFFER out = {};

	TRY(first);
	if (argc - first + (settings.input != NULL) > 1)
		return fail(EINVAL, "dump reads one file at a time");
	AUTO_TRACE_FILE *file = trace_file_open(first < argc	 ? argv[first]
						: settings.input ? settings.input
								 : "trace.dat");

	if (!file)
		return error_code();
	TRY(check_stdout_spares(file->path));
	settings.parts.summary |= !settings.any_part && !settings.validate;
	int status = dump_file(file, &settings.parts, &out);

	TRY(print_answer(&out));
	TRY(status);
	if (settings.validate)
		TRY(dump_validate(file));
	TRY(trace_file_check(file));
	return settings.validate ? print_line("File %s is a valid trace-cmd file", file->path) : 0;
}

VERB(dump) = {
	.name = "dump",
	.topic = TOPIC_READ,
	.summary = "show a trace's metadata, or check it for damage",
	.operands = "[FILE]",
	.description =
		"Shows the parts of a trace.dat file other than its events, ticktrace's per-instance options included.",
	.example = "ticktrace dump --options trace.dat\nticktrace dump -v trace.dat",
	.groups = { { flags } },
	.run = run,
};
