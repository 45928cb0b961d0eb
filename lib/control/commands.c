// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/commands.h"

#include "base/saved_error.h"
#include "tracefs/events.h"

/*
 * The kernel lists "traceoff:count=3 if pid == 1", "hist:keys=pid [active]" and
 * "read [module]:stacktrace:unlimited". It takes none of those notes back, and needs no filter.
 */
void command_removal(const char *listed, struct buffer *into)
{
	const char *filter = strstr(listed, " if ");
	const char *end = filter ? filter : strchr(listed, 0);
	bool is_histogram = starts_with(listed, "hist:");

	buffer_add_char(into, '!');
	for (const char *at = listed; at < end;) {
		if (starts_with(at, " [") && strchr(at, ']'))
			at = strchr(at, ']') + 1;
		else if (!is_histogram && starts_with(at, ":unlimited"))
			at += strlen(":unlimited");
		else if (!is_histogram && at > listed && starts_with(at - 1, ":count="))
			at += strlen("count=");
		else
			buffer_add_char(into, *at++);
	}
	/* Histograms that differ only in their filters are distinct. */
	if (is_histogram && filter) {
		const char *state = strrchr(filter, '[');

		buffer_add(into, filter, state ? (size_t)(state - 1 - filter) : strlen(filter));
	}
}

struct progress {
	size_t removed;
	struct saved_error refusal;
};

static bool is_command(const char *line)
{
	return line[0] != '#' && strchr(line, ':') && !strstr(line, ":mod:");
}

static void remove_from_file(const char *instance, const char *file, struct progress *progress)
{
	AUTO_NAMES lines = {};

	if (kernel_words(instance, file, "\n", &lines) < 0)
		return;
	array_for_each(line, &lines.all) {
		AUTO_BUFFER removal = {};

		if (!is_command(*line))
			continue;
		command_removal(*line, &removal);
		int result = kernel_append(instance, file, buffer_text(&removal));

		progress->removed += result == 0;
		error_keep_first(&progress->refusal, result);
	}
}

/* A histogram stays for as long as another uses its variables, so this may take several passes. */
int commands_remove_all(const char *instance, const struct names *events)
{
	struct progress progress;

	do {
		progress = (struct progress){};
		remove_from_file(instance, "set_ftrace_filter", &progress);
		array_for_each(event, &events->all)
			remove_from_file(instance, event_file(*event, "trigger").text, &progress);
	} while (error_restore(&progress.refusal) < 0 && progress.removed);
	return error_restore(&progress.refusal);
}
