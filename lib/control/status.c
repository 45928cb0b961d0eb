// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/status.h"

#include <stdio.h>

#include "control/available.h"
#include "control/stack_tracer.h"
#include "tracefs/dynamic_events.h"
#include "tracefs/events.h"
#include "tracefs/journal.h"
#include "tracefs/setting.h"

/* A file that is absent, as many are in an instance or an older kernel, just has nothing to say. */
struct status {
	const char *instance;
	const struct names *events;
	struct buffer *out;
};

/* Prints the heading before the first of its lines, if there is one. */
static void open_section(const struct status *status, const char **heading)
{
	if (*heading)
		buffer_add_text(status->out, take(*heading));
}

static void add_list(const struct status *status, const char *heading, const char *indent,
		     const struct names *lines)
{
	array_for_each(line, &lines->all) {
		if (**line == '#' || streq(*line, "no pid"))
			continue;
		open_section(status, &heading);
		buffer_printf(status->out, "%s%s\n", indent, *line);
	}
}

static void add_file(const struct status *status, const char *heading, const char *indent,
		     const char *file)
{
	AUTO_NAMES lines = {};

	if (kernel_words(status->instance, file, "\n", &lines) == 0)
		add_list(status, heading, indent, &lines);
}

static void add_value(const struct status *status, const char *label, const char *file,
		      const char *usual)
{
	AUTO_FREE char *value = setting_read(status->instance, file);

	if (value && !streq(value, usual))
		buffer_printf(status->out, "\n%s: %s\n", label, value);
}

/* '0', '1', or 'X' for a mixture. @name is "SYSTEM" or "SYSTEM:EVENT". */
static char enable_state(const struct status *status, const char *name)
{
	AUTO_FREE char *text = kernel_get(status->instance, event_file(name, "enable").text);

	return text ? text[0] : '0';
}

static void add_events_of(const struct status *status, const char *system, const char **heading)
{
	size_t length = strlen(system);
	bool named = false;

	/* A trigger makes the system a mixture too, with no event on. */
	array_for_each(event, &status->events->all) {
		if (!starts_with(*event, system) || (*event)[length] != ':' ||
		    enable_state(status, *event) != '1')
			continue;
		open_section(status, heading);
		if (!named)
			buffer_printf(status->out, "    %s\n", system);
		named = true;
		buffer_printf(status->out, "        %s\n", *event + length + 1);
	}
}

static int add_events(const struct status *status)
{
	const char *whole = " Individual systems:\n", *partial = " Individual events:\n";
	char state = enable_state(status, ".");
	AUTO_NAMES systems = {};

	buffer_add_text(status->out, "\nEvents:\n");
	if (state != 'X') {
		buffer_printf(status->out, " All %s\n", state == '1' ? "enabled" : "disabled");
		return 0;
	}
	TRY(kernel_list(status->instance, "events", true, &systems));
	array_for_each(system, &systems.all) {
		if (enable_state(status, *system) != '1')
			continue;
		open_section(status, &whole);
		buffer_printf(status->out, "   %s\n", *system);
	}
	array_for_each(system, &systems.all) {
		if (enable_state(status, *system) == 'X')
			add_events_of(status, *system, &partial);
	}
	return 0;
}

static void add_event_files(const struct status *status, const char *heading, const char *file)
{
	array_for_each(event, &status->events->all) {
		AUTO_FREE char *text = kernel_get(status->instance, event_file(*event, file).text);

		if (!text || !text[0] || text[0] == '#' || streq(text, "none"))
			continue;
		open_section(status, &heading);
		buffer_printf(status->out, "  %s \"%s\"\n", *event, text);
	}
}

static void add_function_filters(const struct status *status)
{
	add_file(status, "\nFunction Filter:\n", "   ", "set_ftrace_filter");
	add_file(status, "\nFunction No Trace:\n", "   ", "set_ftrace_notrace");
	add_file(status, "\nFunction Graph Filter:\n", "   ", "set_graph_function");
	add_file(status, "\nFunction Graph No Trace:\n", "   ", "set_graph_notrace");
}

static void add_size_of_each_cpu(const struct status *status)
{
	buffer_add_char(status->out, '\n');
	for (int cpu = 0, count = kernel_cpu_count(); cpu < count; cpu++) {
		char file[64];

		snprintf(file, sizeof(file), "per_cpu/cpu%d/buffer_size_kb", cpu);
		AUTO_FREE char *size = kernel_get(status->instance, file);

		if (size)
			buffer_printf(status->out, "CPU %d buffer size (kb): %s\n", cpu, size);
	}
}

static void add_sizes(const struct status *status)
{
	AUTO_FREE char *size = kernel_get(status->instance, "buffer_size_kb");
	int64_t page_kb = setting_number(status->instance, "buffer_subbuf_size_kb");

	/* "7 (expanded: 1408)" is a buffer that was never used. */
	if (!size || strchr(size, '('))
		return;
	if (streq(size, "X"))
		add_size_of_each_cpu(status);
	else
		buffer_printf(status->out, "\nBuffer size in kilobytes (per cpu):\n   %s\n", size);
	add_file(status, "\nBuffer total size in kilobytes:\n", "   ", "buffer_total_size_kb");
	if (page_kb * 1024 > getpagesize())
		buffer_printf(status->out, "\nSub-buffer size in kilobytes:\n   %" PRId64 "\n",
			      page_kb);
}

static void add_cpu_mask(const struct status *status)
{
	AUTO_FREE char *mask = kernel_get(status->instance, "tracing_cpumask");
	int traced = 0;

	for (const char *at = mask; at && *at; at++)
		traced += __builtin_popcountl(strtoul((char[]){ *at, 0 }, NULL, 16));
	if (mask && traced < kernel_cpu_count())
		buffer_printf(status->out, "\nCPU mask: %s\n", mask);
}

static int add_dynamic_events(const struct status *status)
{
	AUTO_NAMES others = {};

	add_file(status, "\nKprobe events:\n", "   ", "kprobe_events");
	add_file(status, "\nUprobe events:\n", "   ", "uprobe_events");
	add_file(status, "\nSynthetic events:\n", "   ", "synthetic_events");
	if (status->instance[0])
		return 0;
	TRY(dynamic_events_list(DYNAMIC_BIT(DYNAMIC_EPROBE) | DYNAMIC_BIT(DYNAMIC_FPROBE),
				&others));
	add_list(status, "\nOther dynamic events:\n", "   ", &others);
	return 0;
}

static void add_pids(const struct status *status)
{
	add_file(status, "\nFiltered event PIDs:\n", "", "set_event_pid");
	add_file(status, "\nFiltered notrace event PIDs:\n", "", "set_event_notrace_pid");
	add_file(status, "\nFiltered function tracer PIDs:\n", "", "set_ftrace_pid");
	add_file(status, "\nFiltered function tracer notrace PIDs:\n", "",
		 "set_ftrace_notrace_pid");
}

static int add_recorder(const char *instance, pid_t pid, bool alive, void *context)
{
	const struct status *status = context;

	if (streq(instance, status->instance))
		buffer_printf(status->out, "\nRecorder: pid %d%s\n", pid,
			      alive ? "" : " (killed; run 'ticktrace recover')");
	return 0;
}

static int add_instance(struct status *status, bool with_options)
{
	AUTO_NAMES options = {};

	if (status->instance[0])
		buffer_printf(status->out, "Instance: %s\n", status->instance);
	add_value(status, "Tracer", "current_tracer", "nop");
	TRY(add_events(status));
	add_event_files(status, "\nFilters:\n", "filter");
	add_event_files(status, "\nTriggers:\n", "trigger");
	add_function_filters(status);
	add_sizes(status);
	add_value(status, "Clock", "trace_clock", "local");
	add_cpu_mask(status);
	add_value(status, "Max Latency", "tracing_max_latency", "0");
	TRY(add_dynamic_events(status));
	add_pids(status);
	if (with_options)
		TRY(listing_read_options(status->instance, &options));
	add_list(status, "\nOptions:\n", "   ", &options);
	TRY(journal_for_each_instance(add_recorder, status));
	buffer_printf(status->out, "\nTracing is %s\n\n",
		      setting_number(status->instance, "tracing_on") > 0 ? "enabled" : "disabled");
	add_file(status, "\nError log:\n", "", "error_log");
	return 0;
}

int status_describe(const struct targets *targets, bool with_options, struct buffer *out)
{
	AUTO_NAMES instances = {};
	AUTO_NAMES events = {};
	AUTO_NAMES others = {};
	struct status status = { .events = &events, .out = out };

	TRY(targets_resolve(targets, &instances));
	TRY(events_list(&events));
	names_sort(&events);
	array_for_each(instance, &instances.all) {
		if (instance != instances.all.items)
			buffer_add_text(out, "---------------\n");
		status.instance = *instance;
		TRY(add_instance(&status, with_options));
		if (!**instance)
			TRY(kernel_list("", "instances", true, &others));
		add_list(&status, "\nInstances:\n", " ", &others);
		names_free(&others);
	}
	if (stack_tracer_is_running())
		buffer_add_text(out, "Stack tracing is enabled\n\n");
	return buffer_check(out);
}
