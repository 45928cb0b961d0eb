// SPDX-License-Identifier: LGPL-2.1-or-later
#include "recorder.h"

static int set_size_limit(void *recorder, const char *value, size_t detail)
{
	return recorder_parse_kb(value, &((struct recorder *)recorder)->plan.max_kb);
}

static const struct flag record_flags[] = {
	{ 'a', NULL, NULL, "save the format of every event, not only of those that are on",
	  SETS_TRUE(struct recorder, plan.all_formats) },
	{ 'm', NULL, "KIB", "keep at most this much of each CPU: the newest", set_size_limit },
	{ 0, "proc-map", NULL, "save the address maps of the command and of -P's processes",
	  SETS_TRUE(struct recorder, plan.proc_map) },
	{ 0, "daemonize", NULL, "go into the background once tracing is on",
	  SETS_TRUE(struct recorder, daemonize) },
	{},
};

static int run_record(const struct verb *verb, int argc, char **argv)
{
	AUTO_RECORDER recorder = {};
	int first = parse_flags(verb, argc, argv, &recorder);

	TRY(first);
	TRY(recorder_complete(&recorder, argv + first));
	return recorder_run(&recorder);
}

VERB(record) = {
	.name = "record",
	.topic = TOPIC_RECORD,
	.summary = "trace the kernel into a file",
	.operands = "[COMMAND [ARGUMENT...]]",
	.description =
		"Traces while COMMAND runs, or else until Ctrl-C or another signal. Flags after -B belong to that instance, and each instance may have a clock of its own: the clocks are measured during the run, so that a report is one timeline.\n\n"
		"Afterwards the kernel's settings are as they were. If the recorder is killed, 'ticktrace recover' puts them back and finishes the file.",
	.example =
		"ticktrace record -e sched_switch sleep 1\n"
		"ticktrace record -C x86-tsc -e irq -B foo -C local -e sched -B bar -C mono -e timer sleep 1\n"
		"ticktrace record -p function_graph -g vfs_read -F cat /etc/hostname",
	.groups = { { recorder_setup_flags },
		    { recorder_file_flags },
		    { record_flags },
		    { recorder_drain_flags },
		    { recorder_run_flags },
		    { recorder_refused_flags } },
	.takes_command = true,
	.run = run_record,
};
