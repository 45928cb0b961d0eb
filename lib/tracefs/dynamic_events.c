// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/dynamic_events.h"

#include "base/saved_error.h"
#include "tracefs/journal.h"

int dynamic_kinds_parse(const char *name, unsigned *kinds)
{
	static const char *const names[DYNAMIC_KIND_COUNT] = {
		"kprobe", "kretprobe", "uprobe", "uretprobe", "eprobe", "synth", "fprobe",
	};
	unsigned meant = 0;

	for (int kind = 0; kind < DYNAMIC_KIND_COUNT; kind++) {
		if (streq(name, names[kind]) || streq(name, "all"))
			meant |= DYNAMIC_BIT(kind);
	}
	if (!meant)
		return fail(
			EINVAL,
			"'%s' is not one of kprobe, kretprobe, uprobe, uretprobe, eprobe, synth, fprobe and all",
			name);
	*kinds |= meant;
	return 0;
}

/* 0 for the rest: user events belong to the programs that registered them. */
static unsigned kind_of(const char *definition, const struct names *uprobes)
{
	bool in_user_space = names_have(uprobes, definition);

	switch (definition[0]) {
	case 'p':
		return DYNAMIC_BIT(in_user_space ? DYNAMIC_UPROBE : DYNAMIC_KPROBE);
	case 'r':
		return DYNAMIC_BIT(in_user_space ? DYNAMIC_URETPROBE : DYNAMIC_KRETPROBE);
	case 'e':
		return DYNAMIC_BIT(DYNAMIC_EPROBE);
	case 's':
		return DYNAMIC_BIT(DYNAMIC_SYNTHETIC);
	case 'f':
	case 't':
		return DYNAMIC_BIT(DYNAMIC_FPROBE);
	default:
		return 0;
	}
}

static int read_definitions(const char *file, struct names *into)
{
	return kernel_has("", file) ? kernel_words("", file, "\n", into) : 0;
}

int dynamic_events_list(unsigned kinds, struct names *into)
{
	AUTO_NAMES definitions = {};
	AUTO_NAMES uprobes = {};

	TRY(read_definitions("dynamic_events", &definitions));
	TRY(read_definitions("uprobe_events", &uprobes));
	array_for_each(definition, &definitions.all) {
		if (kind_of(*definition, &uprobes) & kinds)
			TRY(names_add(into, *definition));
	}
	return 0;
}

/* A definition starts with "KIND:GROUP/NAME" and a blank. */
static int remove_event(const char *definition, const struct names *idle_instances)
{
	const char *name = definition + strcspn(definition, ":") + 1;
	int length = (int)strcspn(name, " \t");
	AUTO_FREE char *enable = string_format("events/%.*s/enable", length, name);
	AUTO_FREE char *removal = string_format("-:%.*s", length, name);

	if (!enable || !removal)
		return -ENOMEM;
	/* An event with several probes has a line for each, and went with the first. */
	if (!kernel_has("", enable))
		return 0;
	array_for_each(instance, &idle_instances->all) {
		if (kernel_has(*instance, enable))
			TRY(kernel_write(*instance, enable, "0"));
	}
	int result = kernel_append("", "dynamic_events", removal);

	if (result == -EBUSY)
		return fail(
			EBUSY,
			"cannot remove the event %.*s: a recording, perf or a trigger in an instance uses it",
			length, name);
	return result;
}

int dynamic_events_remove(unsigned kept_kinds)
{
	AUTO_NAMES definitions = {};
	AUTO_NAMES instances = {};
	AUTO_NAMES idle = {};
	struct saved_error failure = {};

	TRY(dynamic_events_list(~kept_kinds, &definitions));
	TRY(kernel_list("", "instances", true, &instances));
	array_for_each(instance, &instances.all) {
		if (journal_check_idle(*instance) == 0)
			TRY(names_add(&idle, *instance));
	}
	/* Newest first: an event probe holds on to the event that it was put on. */
	for (size_t i = definitions.all.count; i-- > 0;)
		error_keep_first(&failure, remove_event(definitions.all.items[i], &idle));
	return error_restore(&failure);
}
