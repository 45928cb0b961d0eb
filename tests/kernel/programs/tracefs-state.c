// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * tracefs-state [PATH...] prints every setting of tracefs, or just those named, each as its path, a
 * NUL, its text and a NUL. A shell would take a minute over the thousands of event files.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *const settings[] = {
	"buffer_percent",
	"buffer_size_kb",
	"buffer_subbuf_size_kb",
	"current_tracer",
	"dynamic_events",
	"max_graph_depth",
	"saved_cmdlines_size",
	"set_event",
	"set_event_notrace_pid",
	"set_event_pid",
	"set_ftrace_filter",
	"set_ftrace_notrace",
	"set_ftrace_pid",
	"set_ftrace_notrace_pid",
	"set_graph_function",
	"set_graph_notrace",
	"stack_trace_filter",
	"trace_clock",
	"trace_options",
	"tracing_cpumask",
	"tracing_on",
	"tracing_thresh",
};

/* trace_options shows a tracer's options only while it is the current one. */
static const char *const tracer_options[] = {
	"options/func_stack_trace", "options/funcgraph-abstime", "options/funcgraph-irqs",
	"options/funcgraph-proc",   "options/funcgraph-tail",	 "options/sleep-time",
};

static const char *const outside_tracefs[] = {
	"/proc/sys/kernel/ftrace_enabled",	 "/proc/sys/kernel/kptr_restrict",
	"/proc/sys/kernel/perf_event_paranoid",	 "/proc/sys/kernel/randomize_va_space",
	"/proc/sys/kernel/stack_tracer_enabled",
};

static void print_entry(const char *path, const char *text)
{
	printf("%s%c%s%c", path, 0, text, 0);
}

/* Prints the file, unless it is absent or starts with @unset. */
static void print_file(const char *folder, const char *name, const char *unset)
{
	static char text[1 << 22];
	char path[PATH_MAX];
	size_t size = 0;

	snprintf(path, sizeof(path), "%s%s", folder, name);
	int file = open(path, O_RDONLY);

	if (file < 0)
		return;
	for (ssize_t got; (got = read(file, text + size, sizeof(text) - 1 - size)) > 0;)
		size += got;
	close(file);
	text[size] = '\0';
	if (!unset || strncmp(text, unset, strlen(unset)) != 0)
		print_entry(path, text);
}

static void for_each_folder(const char *folder, const char *name, void (*visit)(const char *))
{
	char path[PATH_MAX];
	int length = snprintf(path, sizeof(path), "%s%s", folder, name);
	DIR *listing = opendir(path);

	if (!listing)
		return;
	for (struct dirent *entry; (entry = readdir(listing));) {
		if (entry->d_type != DT_DIR || entry->d_name[0] == '.')
			continue;
		snprintf(path + length, sizeof(path) - length, "%s/", entry->d_name);
		visit(path);
	}
	closedir(listing);
}

static void print_event(const char *folder)
{
	print_file(folder, "filter", "none\n");
	print_file(folder, "trigger", "# Available triggers");
}

static void print_system(const char *folder)
{
	for_each_folder(folder, "", print_event);
}

static void print_instance(const char *folder)
{
	for (size_t i = 0; i < sizeof(settings) / sizeof(*settings); i++)
		print_file(folder, settings[i], NULL);
	for (size_t i = 0; i < sizeof(tracer_options) / sizeof(*tracer_options); i++)
		print_file(folder, tracer_options[i], NULL);
	for_each_folder(folder, "events/", print_system);
	for_each_folder(folder, "instances/", print_instance);
}

int main(int argc, char **argv)
{
	if (chdir("/sys/kernel/tracing") || access("tracing_on", R_OK))
		err(1, "tracefs");
	for (int i = 1; i < argc; i++)
		print_file("", argv[i], NULL);
	if (argc > 1)
		return 0;
	print_instance("");
	for (size_t i = 0; i < sizeof(outside_tracefs) / sizeof(*outside_tracefs); i++)
		print_file("", outside_tracefs[i], NULL);
	return 0;
}
