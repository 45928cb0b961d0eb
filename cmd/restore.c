// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/restore.h"
#include "verb.h"

struct restore_settings {
	struct restore_request request;
	bool partial;
};

#define TEXT_OF(member) SETS_TEXT(struct restore_settings, request.member)

static const struct flag restore_flags[] = {
	{ 'o', NULL, "FILE", "write this file (default trace.dat, or trace-partial.dat with -c)",
	  TEXT_OF(output) },
	{ 'c', NULL, NULL, "only describe this machine, for a later -i on another",
	  SETS_TRUE(struct restore_settings, partial) },
	{ 'i', NULL, "FILE",
	  "take the description from a file of -c's, or from any trace of that boot",
	  TEXT_OF(description) },
	{ 't', NULL, "DIR", "take the events from this copy of tracefs", TEXT_OF(tracefs) },
	{ 'k', NULL, "FILE", "take the symbols from this copy of /proc/kallsyms",
	  TEXT_OF(kallsyms) },
	{},
};

static int run_restore(const struct verb *verb, int argc, char **argv)
{
	struct restore_settings settings = {};
	struct restore_request *request = &settings.request;
	int first = parse_flags(verb, argc, argv, &settings);

	TRY(first);
	if (settings.partial && request->description)
		return fail(EINVAL, "-c makes the file that -i reads: give one of them");
	if (!settings.partial && first == argc)
		return fail(
			EINVAL,
			"name the CPUs' files, such as trace.dat.cpu*; after a killed ticktrace record, run 'ticktrace recover' instead");
	if (!request->output)
		request->output = settings.partial ? "trace-partial.dat" : "trace.dat";
	request->page_files = argv + first;
	request->page_file_count = argc - first;
	return restore_run(request);
}

VERB(restore) = {
	.name = "restore",
	.topic = TOPIC_CONTROL,
	.summary = "build a trace from files of raw pages, one for each CPU",
	.operands = "[CPU_FILE...]",
	.description =
		"Builds a trace from the trace.dat.cpuN files that a crashed trace-cmd leaves, or "
		"from copies of trace_pipe_raw. For a killed ticktrace record, use recover.",
	.example = "ticktrace restore -c -o box.dat\n"
		   "ticktrace restore -i box.dat trace.dat.cpu0 trace.dat.cpu1",
	.groups = { { restore_flags } },
	.run = run_restore,
};
