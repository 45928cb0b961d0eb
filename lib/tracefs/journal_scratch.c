// SPDX-License-Identifier: LGPL-2.1-or-later
/* Instances that serve only the recorder. */
#include <stdio.h>

#include "tracefs/journal.h"

#define ID_LENGTH 8

const char *journal_id(const struct journal *journal)
{
	const char *name = journal_name(journal);

	return name[0] ? name + strlen(name) - ID_LENGTH : "ID";
}

struct kernel_label journal_scratch_name(const struct journal *journal, const char *purpose)
{
	struct kernel_label name;

	snprintf(name.text, sizeof(name.text), "ticktrace-%s-%s", purpose, journal_id(journal));
	return name;
}

/*
 * A new instance inherits the top level's options, whatever someone has made of them. It keeps its
 * size: to change that, the kernel has to run a task on every CPU, and waits for each without end.
 */
int journal_make_scratch(struct journal *journal, const char *name)
{
	static const char *const settings[][2] = {
		{ "options/markers", "1" },    { "options/overwrite", "1" },
		{ "options/stacktrace", "0" }, { "options/userstacktrace", "0" },
		{ "tracing_on", "1" },
	};

	TRY(journal_need_instance(journal, name));
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (kernel_has("", settings[i][0]))
			TRY(journal_write(journal, name, settings[i][0], settings[i][1]));
	}
	return 0;
}
