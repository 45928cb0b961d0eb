// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/task_namer.h"

#include "tracefs/kernel_tasks.h"

static const char *saved_name(struct task_namer *namer, int32_t pid)
{
	AUTO_BUFFER text = {};

	if (!namer->has_saved && saved_cmdlines_read(&text) == 0)
		IGNORE_FAILURE(task_names_load(&namer->saved, buffer_span(&text)));
	namer->has_saved = true;
	return task_name_known(&namer->saved, pid);
}

bool task_namer_update(struct task_namer *namer, struct task_names *names, int32_t pid)
{
	if (!pid || map_get(&namer->checked, (uint32_t)pid) ||
	    map_put(&namer->checked, (uint32_t)pid, namer) < 0)
		return false;
	/* Far cheaper than the kernel's table, which is left for tasks that have gone. */
	AUTO_FREE char *running = running_task_name(pid);
	const char *name = running ?: saved_name(namer, pid);

	return name && task_names_replace(names, pid, name);
}

void task_namer_reset(struct task_namer *namer)
{
	map_free(&namer->checked, NULL);
	task_names_free(&namer->saved);
	*namer = (struct task_namer){};
}
