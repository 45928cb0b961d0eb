// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/task_names.h"

#include "base/printable.h"
#include "base/span.h"
#include "file/cmdlines.h"

void task_names_learn(struct task_names *names, int32_t pid, struct span name)
{
	if (task_name_known(names, pid))
		return;
	char *copy = span_copy(span_first(name, TASK_NAME_LIMIT));

	/* Without memory the pid just stays unnamed. */
	if (copy && map_put(&names->by_pid, (uint32_t)pid, copy) < 0)
		free(copy);
}

bool task_names_replace(struct task_names *names, int32_t pid, const char *name)
{
	const char *old = task_name_known(names, pid);
	bool differs = old && !streq(old, name);

	if (differs)
		free(map_remove(&names->by_pid, (uint32_t)pid));
	task_names_learn(names, pid, span_of_string(name));
	return differs;
}

static int load_line(struct task_names *names, struct span line)
{
	uint64_t pid;

	span_skip_number(&line, 10, &pid);
	while (span_skip(&line, " "))
		;
	if (!line.size || task_name_known(names, (int32_t)pid))
		return 0;
	task_names_learn(names, (int32_t)pid, line);
	char *name = map_get(&names->by_pid, pid);

	if (!name)
		return fail_no_memory();
	restore_newlines(name);
	return 0;
}

int task_names_load(struct task_names *names, struct span text)
{
	AUTO_BUFFER lines = {};

	TRY(cmdlines_normalize(text, NULL, &lines));
	for (struct span left = buffer_span(&lines); left.size;)
		TRY(load_line(names, span_split(&left, '\n')));
	return 0;
}

void task_names_free(struct task_names *names)
{
	map_free(&names->by_pid, free);
}
