// SPDX-License-Identifier: LGPL-2.1-or-later
#include "answer.h"
#include "control.h"
#include "control/buffers.h"
#include "tracefs/journal.h"

/* A file to show: the instance's, or that of one of its events. */
struct shown {
	const char *file, *event;
};

struct show_settings {
	const char *instance;
	int64_t cpu;
	bool with_paths;
	ARRAY(struct shown) files;
};

static void free_settings(struct show_settings *settings)
{
	array_free(&settings->files);
}

#define SHOWS(file) add_file, (size_t)(file)

static int add_file(void *settings, const char *event, size_t file)
{
	struct shown shown = { .file = (const char *)file, .event = event };

	return array_append(&((struct show_settings *)settings)->files, shown);
}

static const struct flag show_flags[] = {
	{ 'p', NULL, NULL, "consume the events, and wait for more", SHOWS("trace_pipe") },
	{ 's', NULL, NULL, "the snapshot", SHOWS("snapshot") },
	{ 'c', NULL, "CPU", "of this CPU only", SETS_COUNT(struct show_settings, cpu) },
	{ 'B', NULL, "INSTANCE", "of this instance", flag_set_instance,
	  offsetof(struct show_settings, instance) },
	{ 'f', NULL, NULL, "print the file's path first",
	  SETS_TRUE(struct show_settings, with_paths) },
	{ 0, "hist", "EVENT", "an event's histograms", SHOWS("hist") },
	{ 0, "trigger", "EVENT", "an event's triggers", SHOWS("trigger") },
	{ 0, "tracing_on", NULL, "whether the buffer takes events", SHOWS("tracing_on") },
	{ 0, "current_tracer", NULL, "the tracer", SHOWS("current_tracer") },
	{ 0, "buffer_size", NULL, "the KiB of each CPU's buffer", SHOWS("buffer_size_kb") },
	{ 0, "buffer_total_size", NULL, "the KiB of all of them", SHOWS("buffer_total_size_kb") },
	{ 0, "buffer_subbuf_size", NULL, "the KiB of a sub-buffer",
	  SHOWS("buffer_subbuf_size_kb") },
	{ 0, "buffer_percent", NULL, "how full a buffer is when its reader wakes",
	  SHOWS("buffer_percent") },
	{ 0, "ftrace_filter", NULL, "the functions that are traced", SHOWS("set_ftrace_filter") },
	{ 0, "ftrace_notrace", NULL, "those that are not", SHOWS("set_ftrace_notrace") },
	{ 0, "ftrace_pid", NULL, "the tasks whose functions are traced", SHOWS("set_ftrace_pid") },
	{ 0, "graph_function", NULL, "the functions that are graphed",
	  SHOWS("set_graph_function") },
	{ 0, "graph_notrace", NULL, "those that are not", SHOWS("set_graph_notrace") },
	{ 0, "cpumask", NULL, "the CPUs that are traced", SHOWS("tracing_cpumask") },
	{ 0, "max_latency", NULL, "the longest latency that a tracer has seen",
	  SHOWS("tracing_max_latency") },
	{},
};

static int find_file(const struct show_settings *settings, const struct shown *shown,
		     struct kernel_path *file)
{
	bool consumes = streq(shown->file, "trace_pipe");

	if (consumes && settings->files.count > 1)
		return fail(EINVAL, "-p never ends, so it goes with neither -s nor a setting");
	if (shown->event && settings->cpu != ALL_CPUS)
		return fail(EINVAL, "--%s is for all CPUs: leave out -c", shown->file);
	if (shown->event)
		return buffers_find_event_file(settings->instance, shown->event, shown->file, file);
	TRY(buffers_find_file(settings->instance, settings->cpu, shown->file, file));
	return consumes ? journal_check_idle(settings->instance) : 0;
}

static int run_show(const struct verb *verb, int argc, char **argv)
{
	CLEANUP(free_settings) struct show_settings settings = { .instance = "", .cpu = ALL_CPUS };
	struct kernel_path file;

	TRY(parse_flags(verb, argc, argv, &settings));
	if (!settings.files.count)
		TRY(array_append(&settings.files, (struct shown){ "trace" }));
	array_for_each(shown, &settings.files)
		TRY(find_file(&settings, shown, &file));
	array_for_each(shown, &settings.files) {
		TRY(find_file(&settings, shown, &file));
		if (settings.with_paths)
			TRY(print_line("%s", kernel_path(settings.instance, "%s", file.text).text));
		TRY(print_kernel_file(settings.instance, file.text));
		if (shown->event)
			TRY(print_line("%s", ""));
	}
	return 0;
}

VERB(show) = {
	.name = "show",
	.topic = TOPIC_CONTROL,
	.summary = "print a buffer as the kernel formats it, or a setting",
	.example = "ticktrace show -B audio -c 2\n"
		   "ticktrace show --hist sched_waking",
	.groups = { { show_flags } },
	.run = run_show,
};
