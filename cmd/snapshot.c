// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control.h"
#include "control/buffers.h"

struct snapshot_settings {
	const char *instance;
	int64_t cpu;
	ARRAY(enum snapshot_action) actions;
};

static void free_settings(struct snapshot_settings *settings)
{
	array_free(&settings->actions);
}

static int add_action(void *settings, const char *value, size_t action)
{
	return array_append(&((struct snapshot_settings *)settings)->actions, action);
}

static const struct flag snapshot_flags[] = {
	{ 's', NULL, NULL, "take a snapshot", add_action, SNAPSHOT_TAKE },
	{ 'r', NULL, NULL, "empty the snapshot", add_action, SNAPSHOT_CLEAR },
	{ 'f', NULL, NULL, "free the snapshot's memory", add_action, SNAPSHOT_FREE },
	{ 'c', NULL, "CPU", "of this CPU only", SETS_COUNT(struct snapshot_settings, cpu) },
	{ 'B', NULL, "INSTANCE", "of this instance", flag_set_instance,
	  offsetof(struct snapshot_settings, instance) },
	{},
};

static int run_snapshot(const struct verb *verb, int argc, char **argv)
{
	CLEANUP(free_settings)
	struct snapshot_settings settings = { .instance = "", .cpu = ALL_CPUS };
	struct kernel_path file;

	TRY(parse_flags(verb, argc, argv, &settings));
	array_for_each(action, &settings.actions)
		TRY(buffers_snapshot(settings.instance, settings.cpu, *action));
	if (settings.actions.count)
		return 0;
	TRY(buffers_find_file(settings.instance, settings.cpu, "snapshot", &file));
	return print_kernel_file(settings.instance, file.text);
}

VERB(snapshot) = {
	.name = "snapshot",
	.topic = TOPIC_CONTROL,
	.summary = "freeze a buffer while tracing goes on, or show the frozen one",
	.description =
		"A snapshot swaps the buffer with a spare one, so that its events stay put while "
		"tracing goes on. Without -s, -r or -f, shows the snapshot; 'extract -s' saves it.",
	.example = "ticktrace snapshot -s\n"
		   "ticktrace snapshot",
	.groups = { { snapshot_flags } },
	.run = run_snapshot,
};
