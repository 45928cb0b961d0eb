// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/event_names.h"

#include "base/nearest.h"
#include "base/span.h"

/* Moves what lies before @separator, if there is one, from @text to @part. */
static const char *take_prefix(char *part, const char *text, char separator)
{
	const char *end = strchr(text, separator);

	if (!end)
		return text;
	memcpy(part, text, end - text);
	return end + 1;
}

int event_name_parse(struct event_name *name, const char *text)
{
	*name = (struct event_name){};
	if (strlen(text) >= EVENT_NAME_SIZE)
		return fail(EINVAL, "an event's name may have %d bytes at most",
			    EVENT_NAME_SIZE - 1);
	const char *event = take_prefix(name->system, take_prefix(name->instance, text, '/'), ':');

	if (!event[0] || strpbrk(event, "/:*?["))
		return fail(EINVAL, "'%s' does not name one event, as [INSTANCE/][SYSTEM:]EVENT",
			    text);
	memcpy(name->event, event, strlen(event));
	return 0;
}

const struct machine *event_name_take_machine(const char **text, const struct timeline *timeline)
{
	struct span rest = span_of_string(*text), prefix = span_split(&rest, '/');

	if (!rest.size)
		return NULL;
	array_for_each(track, &timeline->tracks) {
		if (span_is(prefix, instance_label(track->instance)) &&
		    !memchr(rest.data, '/', rest.size))
			return NULL;
	}
	array_for_each(machine, &timeline->machines) {
		if (span_is(prefix, machine->name)) {
			*text = (const char *)rest.data;
			return machine;
		}
	}
	return NULL;
}

static int require_instance(const struct event_name *name, const struct timeline *timeline)
{
	struct nearest nearest = { .typed = name->instance };

	array_for_each(track, &timeline->tracks) {
		if (streq(instance_label(track->instance), name->instance))
			return 0;
		nearest_offer(&nearest, instance_label(track->instance));
	}
	return fail(ENOENT, "the trace has no instance %s'%s'%s; a system is written as SYSTEM:%s",
		    timeline->machines.count > 1 ? "or machine " : "", name->instance,
		    nearest_hint(&nearest), name->event);
}

const struct event_type *event_name_require(const struct event_name *name, struct scan *scan)
{
	struct nearest nearest = { .typed = name->event };

	if (name->instance[0] && require_instance(name, scan->timeline) < 0)
		return NULL;
	const struct source *source;
	const struct event_type *type =
		scan_find_type(scan, name->system[0] ? name->system : NULL, name->event, &source);

	if (type)
		return type;
	scan_offer_type_names(scan, &nearest);
	error_set(ENOENT, "the trace has no event '%s%s%s'%s; record it with -e", name->system,
		  name->system[0] ? ":" : "", name->event, nearest_hint(&nearest));
	return NULL;
}

const struct field *event_field_require(const struct event_type *type, const char *name)
{
	const struct field *found = event_type_field(type, name);
	AUTO_BUFFER known = {};

	if (found)
		return found;
	for (size_t i = type->common_count; i < type->fields.count; i++)
		buffer_printf(&known, "%s, ", type->fields.items[i].name);
	error_set(ENOENT, "%s has no field '%s'; it has %scommon_pid", type->name, name,
		  buffer_text(&known));
	return NULL;
}
