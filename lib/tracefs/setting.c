// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/setting.h"

#include <fcntl.h>

#include "base/parse.h"
#include "clock/clocks.h"
#include "tracefs/events.h"
#include "tracefs/functions.h"

#define EXPANDED "(expanded: "

static bool is_function_filter(const char *file)
{
	return streq(file, "set_ftrace_filter") || streq(file, "set_ftrace_notrace");
}

/* set_event also lists the events that only a trigger keeps alive. */
static void keep_enabled_event(const char *instance, char *line, struct buffer *value)
{
	AUTO_FREE char *state = kernel_get(instance, event_file(line, "enable").text);

	if (state && state[0] == '1')
		buffer_printf(value, "%s\n", line);
}

/* Commands, as in "schedule:traceoff:unlimited", outlive a rewrite of the file. */
static void keep_function(const char *instance, char *line, struct buffer *value)
{
	if (line[0] != '#' && (!strchr(line, ':') || strstr(line, ":mod:")))
		buffer_printf(value, "%s\n", line);
}

/* This file takes no module, which it shows after the name. */
static void keep_graph_function(const char *instance, char *line, struct buffer *value)
{
	*strchrnul(line, ' ') = 0;
	keep_function(instance, line, value);
}

static char *read_lines(const char *instance, const char *file,
			void (*keep)(const char *instance, char *line, struct buffer *value))
{
	AUTO_NAMES lines = {};
	AUTO_BUFFER value = {};

	if (kernel_words(instance, file, "\n", &lines) < 0)
		return NULL;
	array_for_each(line, &lines.all)
		keep(instance, *line, &value);
	return buffer_check(&value) < 0 ? NULL : string_copy(buffer_text(&value));
}

static char *plain_value(const char *name, const char *shown)
{
	const char *size = strstr(shown, EXPANDED);

	if (streq(name, "trace_clock"))
		return selected_clock(span_of_string(shown));
	if (streq(name, "filter") && (streq(shown, "none") || strstr(shown, "\nparse_error: ")))
		return string_copy("0");
	if (streq(shown, "no pid"))
		return string_copy("");
	/* Until its first use the top buffer is a stub, which nothing can bring back. */
	if (streq(name, "buffer_size_kb") && size)
		return string_format("%lu", strtoul(size + strlen(EXPANDED), NULL, 10));
	return string_copy(shown);
}

enum snapshot_state snapshot_state(const char *instance)
{
	AUTO_CLOSE int fd = kernel_open(instance, "snapshot", O_RDONLY);
	char head[256] = "";

	if (fd < 0 || read(fd, head, sizeof(head) - 1) <= 0 ||
	    strstr(head, "\n# * Snapshot is freed *"))
		return SNAPSHOT_FREED;
	return strstr(head, "\n# * Snapshot is allocated *") ? SNAPSHOT_EMPTY : SNAPSHOT_IN_USE;
}

char *setting_read(const char *instance, const char *file)
{
	/* Events cannot be put back. The nearest to it is a buffer with none of ours. */
	if (streq(file, "trace"))
		return string_copy("");
	/* Writing 0 frees the snapshot buffer, and 2 empties it. */
	if (streq(file, "snapshot"))
		return string_copy(snapshot_state(instance) == SNAPSHOT_FREED ? "0" : "2");
	if (streq(file, "set_event"))
		return read_lines(instance, file, keep_enabled_event);
	if (is_function_filter(file))
		return read_lines(instance, file, keep_function);
	if (starts_with(file, "set_graph_"))
		return read_lines(instance, file, keep_graph_function);
	AUTO_FREE char *shown = kernel_get(instance, file);

	return shown ? plain_value(base_name(file), shown) : NULL;
}

/* A list of pids that have all exited reads as empty, yet lets no task through. */
bool setting_may_mislead(const char *file)
{
	return streq(file, "trace") || (starts_with(file, "set_") && strstr(file, "_pid"));
}

/*
 * Older kernels have one flag for all instances that says that the stub has grown. Sizing another
 * instance, as a tracer does too, sets it and would leave the top buffer at 7 KiB for good.
 */
static int grow_stub_before(const char *instance)
{
	AUTO_FREE char *shown = kernel_get(instance, "buffer_size_kb");

	if (!shown || !strstr(shown, EXPANDED))
		return 0;
	AUTO_FREE char *size = setting_read("", "buffer_size_kb");

	return size ? kernel_write("", "buffer_size_kb", size) : error_code();
}

int setting_write(const char *instance, const char *file, const char *value)
{
	if (instance[0] && (streq(file, "buffer_size_kb") || streq(file, "current_tracer")))
		TRY(grow_stub_before(instance));
	if (is_function_filter(file))
		return functions_write(instance, file, value);
	return kernel_write(instance, file, value);
}

int64_t setting_number(const char *instance, const char *file)
{
	AUTO_FREE char *text = setting_read(instance, file);
	int64_t number;

	if (!text)
		return error_code();
	if (parse_integer(text, 0, INT64_MAX, &number) < 0)
		return fail_within("%s", kernel_path(instance, "%s", file).text);
	return number;
}

bool tracer_reports_text(const char *tracer)
{
	return tracer && (starts_with(tracer, "wakeup") || streq(tracer, "irqsoff") ||
			  streq(tracer, "preemptoff") || streq(tracer, "preemptirqsoff"));
}
