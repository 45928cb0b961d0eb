// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/events.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/log.h"
#include "base/nearest.h"
#include "base/saved_error.h"
#include "capture/clock_log.h"

#define BUILT_IN BUILT_IN_SYSTEM ":"

int events_list_system(const char *tracefs, const char *system, struct names *into)
{
	AUTO_NAMES names = {};

	TRY(kernel_list("", kernel_path("", "%s/events/%s", tracefs, system).text, true, &names));
	array_for_each(name, &names.all) {
		char event[2 * NAME_MAX + 2];

		snprintf(event, sizeof(event), "%s:%s", system, *name);
		TRY(names_add(into, event));
	}
	return 0;
}

int events_list(struct names *into)
{
	AUTO_NAMES all = {};

	TRY(kernel_words("", "available_events", "\n", &all));
	/* A recording could not remove its probe while another had it on. */
	array_for_each(event, &all.all) {
		if (!starts_with(*event, OWN_PROBE_PREFIX))
			TRY(names_add(into, *event));
	}
	return events_list_system(".", BUILT_IN_SYSTEM, into);
}

/* An empty glob, as in "sched:", matches anything. */
static bool part_matches(const char *glob, size_t glob_length, const char *name, size_t length)
{
	if (glob_length > NAME_MAX || length > NAME_MAX)
		return false;
	return !glob_length || !fnmatch(strndupa(glob, glob_length), strndupa(name, length), 0);
}

bool event_matches(const char *pattern, const char *event)
{
	size_t cut = strcspn(pattern, ":/"), system = strcspn(event, ":");
	const char *name = event + system + !!event[system];

	/* These are always on, so only a pattern that asks for them by name means them. */
	if (starts_with(event, BUILT_IN) && (cut != system || strncmp(pattern, event, cut) != 0))
		return false;
	if (streq(pattern, "all"))
		return true;
	if (pattern[cut])
		return part_matches(pattern, cut, event, system) &&
		       part_matches(pattern + cut + 1, strlen(pattern + cut + 1), name,
				    strlen(name));
	return cut && (part_matches(pattern, cut, event, system) ||
		       part_matches(pattern, cut, name, strlen(name)));
}

struct kernel_path event_file(const char *event, const char *file)
{
	struct kernel_path path;

	snprintf(path.text, sizeof(path.text), "events/%s/%s", event, file);
	char *colon = strchr(path.text, ':');

	if (colon)
		*colon = '/';
	return path;
}

int events_check(const struct names *known, const char *pattern)
{
	struct nearest nearest = { .typed = pattern };
	bool qualified = strpbrk(pattern, ":/");
	char system[NAME_MAX + 1] = "";

	array_for_each(event, &known->all) {
		if (event_matches(pattern, *event))
			return 0;
	}
	array_for_each(event, &known->all) {
		int length = (int)strcspn(*event, ":");

		nearest_offer(&nearest, qualified ? *event : *event + length + !!(*event)[length]);
		snprintf(system, sizeof(system), "%.*s", length, *event);
		if (!qualified)
			nearest_offer(&nearest, system);
	}
	return fail(ENOENT, "no event matches '%s'%s; 'ticktrace list -e' lists them", pattern,
		    nearest_hint(&nearest));
}

static bool is_named(const struct plan_instance *instance, const char *event, bool exclude)
{
	array_for_each(wanted, &instance->events) {
		if (wanted->exclude == exclude && event_matches(wanted->pattern, event))
			return true;
	}
	return false;
}

bool event_is_chosen(const struct plan_instance *instance, const char *event)
{
	return is_named(instance, event, false) && !is_named(instance, event, true);
}

/*
 * As with the kernel's own filter for a whole system, events that lack the filter's fields are
 * recorded without it. A filter that fits none of its events is a mistake.
 */
static int set_filter(struct journal *journal, const struct names *known, const char *instance,
		      const struct plan_event *wanted)
{
	struct saved_error refusal = {};
	size_t taken = 0, refused = 0;

	array_for_each(event, &known->all) {
		if (!event_matches(wanted->pattern, *event))
			continue;
		struct kernel_path file = event_file(*event, "filter");
		int result = journal_set(journal, instance, file.text, wanted->filter);

		error_keep_first(&refusal, result);
		if (result < 0)
			journal_write(journal, instance, file.text, "0");
		*(result < 0 ? &refused : &taken) += 1;
	}
	if (!taken)
		return error_restore(&refusal);
	if (refused)
		log_warning(
			"the filter '%s' fits %zu of the %zu events of '%s'; the others are recorded without it",
			wanted->filter, taken, taken + refused, wanted->pattern);
	return 0;
}

typedef int (*trigger_action)(struct journal *journal, const char *instance, const char *file,
			      const char *trigger);

static int for_each_trigger(struct journal *journal, const struct names *known,
			    const struct plan_instance *instance, trigger_action act)
{
	array_for_each(wanted, &instance->events) {
		array_for_each(trigger, &wanted->triggers.all) {
			array_for_each(event, &known->all) {
				if (event_matches(wanted->pattern, *event))
					TRY(act(journal, instance->name,
						event_file(*event, "trigger").text, *trigger));
			}
		}
	}
	return 0;
}

static int add_trigger(struct journal *journal, const char *instance, const char *file,
		       const char *trigger)
{
	return trigger[0] == '!' ? journal_append(journal, instance, file, trigger)
				 : journal_add_command(journal, instance, file, trigger);
}

/* As in "stacktrace:5 if pid == 1". */
static bool is_counted(const char *trigger)
{
	size_t length = strcspn(trigger, " \t");
	const char *colon = memrchr(trigger, ':', length);

	return trigger[0] != '!' && colon && isdigit((unsigned char)colon[1]);
}

static int remove_if_counted(struct journal *journal, const char *instance, const char *file,
			     const char *trigger)
{
	if (!is_counted(trigger))
		return 0;
	AUTO_FREE char *removal = string_format("!%s", trigger);

	return removal ? journal_append(journal, instance, file, removal) : -ENOMEM;
}

static int add_if_counted(struct journal *journal, const char *instance, const char *file,
			  const char *trigger)
{
	return is_counted(trigger) ? journal_append(journal, instance, file, trigger) : 0;
}

int events_arm_counted_triggers(struct journal *journal, const struct names *known,
				const struct plan_instance *instance, bool armed)
{
	return for_each_trigger(journal, known, instance,
				armed ? add_if_counted : remove_if_counted);
}

int events_prepare(struct journal *journal, const struct names *known,
		   const struct plan_instance *instance, bool exclusive)
{
	bool may_have_filters = exclusive && !journal_created(journal, instance->name);

	array_for_each(event, &known->all) {
		if (may_have_filters && !starts_with(*event, BUILT_IN) &&
		    event_is_chosen(instance, *event))
			TRY(journal_set(journal, instance->name, event_file(*event, "filter").text,
					"0"));
	}
	array_for_each(wanted, &instance->events) {
		if (wanted->filter)
			TRY(set_filter(journal, known, instance->name, wanted));
	}
	return for_each_trigger(journal, known, instance, add_trigger);
}

/* Among many events, some may refuse to start: those of hardware that is not there, for one. */
static int enable_event(struct journal *journal, const struct plan_instance *instance,
			const char *event)
{
	if (journal_append(journal, instance->name, "set_event", event) == 0)
		return 0;
	array_for_each(wanted, &instance->events) {
		if (!wanted->optional && (streq(wanted->pattern, event) ||
					  streq(wanted->pattern, strchr(event, ':') + 1)))
			return error_code();
	}
	log_warning("%s", error_message());
	return 0;
}

int events_enable(struct journal *journal, const struct names *known,
		  const struct plan_instance *instance, bool exclusive)
{
	if (instance->events.count)
		TRY(journal_save(journal, instance->name, "set_event"));
	if (exclusive)
		TRY(journal_set(journal, instance->name, "set_event", ""));
	array_for_each(event, &known->all) {
		if (starts_with(*event, BUILT_IN))
			continue;
		if (event_is_chosen(instance, *event))
			TRY(enable_event(journal, instance, *event));
		else if (!exclusive && is_named(instance, *event, true))
			TRY(journal_write(journal, instance->name,
					  event_file(*event, "enable").text, "0"));
	}
	return 0;
}
