// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/task_names.h"

#include "base/span.h"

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

void task_names_load(struct task_names *names, struct span text)
{
	while (text.size) {
		struct span line = span_split(&text, '\n');
		uint64_t pid;

		/* A name may hold a newline, so a line that starts with no pid is no damage. */
		if (!span_skip_number(&line, 10, &pid) || pid > INT32_MAX || !span_skip(&line, " "))
			continue;
		while (span_skip(&line, " "))
			;
		if (line.size)
			task_names_learn(names, (int32_t)pid, line);
	}
}

void task_names_free(struct task_names *names)
{
	map_free(&names->by_pid, free);
}
