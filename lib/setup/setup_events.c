// SPDX-License-Identifier: LGPL-2.1-or-later
#include "setup/setup_events.h"

#include <ctype.h>

#include "base/log.h"
#include "base/saved_error.h"
#include "tracefs/events.h"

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
			IGNORE_FAILURE(journal_write(journal, instance, file.text, "0"));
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
		if (may_have_filters && !starts_with(*event, BUILT_IN_PREFIX) &&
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
		if (starts_with(*event, BUILT_IN_PREFIX))
			continue;
		if (event_is_chosen(instance, *event))
			TRY(enable_event(journal, instance, *event));
		else if (!exclusive && is_named(instance, *event, true))
			TRY(journal_write(journal, instance->name,
					  event_file(*event, "enable").text, "0"));
	}
	return 0;
}
