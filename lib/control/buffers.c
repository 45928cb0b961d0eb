// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/buffers.h"

#include <stdio.h>

#include "base/log.h"
#include "capture/start.h"
#include "tracefs/events.h"
#include "tracefs/setting.h"

static bool has_work(const char *instance)
{
	AUTO_FREE char *tracer = kernel_get(instance, "current_tracer");
	AUTO_FREE char *events = kernel_get(instance, "events/enable");

	return (tracer && !streq(tracer, "nop")) || (events && events[0] != '0');
}

static int warn_of_others(bool on)
{
	AUTO_NAMES instances = {};
	AUTO_BUFFER missed = {};

	TRY(kernel_list("", "instances", true, &instances));
	array_for_each(instance, &instances.all) {
		if (has_work(*instance) && setting_number(*instance, "tracing_on") == !on)
			buffer_printf(&missed, "%s%s", missed.size ? ", " : "", *instance);
	}
	if (missed.size)
		log_warning(
			"only the top level was %s, not %s; -a or -B INSTANCE reaches instances",
			on ? "restarted" : "stopped", buffer_text(&missed));
	return 0;
}

/* Samples close to the events narrow the bound of a later extract, which can do without them. */
static void sample_clocks(const struct names *instances)
{
	if (start_sample_clocks(instances) < 0)
		log_warning("the clocks were not sampled: %s", error_message());
}

int buffers_switch(const struct targets *targets, bool on)
{
	AUTO_NAMES instances = {};

	TRY(targets_resolve(targets, &instances));
	if (on)
		sample_clocks(&instances);
	array_for_each(instance, &instances.all)
		TRY(kernel_write(*instance, "tracing_on", on ? "1" : "0"));
	if (!on)
		sample_clocks(&instances);
	return targets_are_default(targets) ? warn_of_others(on) : 0;
}

int buffers_clear(const struct targets *targets)
{
	AUTO_NAMES instances = {};

	TRY(targets_resolve(targets, &instances));
	TRY(targets_check_idle(&instances));
	array_for_each(instance, &instances.all)
		TRY(kernel_write(*instance, "trace", ""));
	return 0;
}

int buffers_snapshot(const char *instance, int64_t cpu, enum snapshot_action action)
{
	const char command[] = { '0' + action, 0 };
	struct kernel_path file;

	if (action == SNAPSHOT_FREE && cpu != ALL_CPUS)
		return fail(EINVAL, "a snapshot can only be freed for all CPUs: leave out -c");
	TRY(buffers_find_file(instance, cpu, "snapshot", &file));
	/* The swap would take events away from under a recorder. */
	if (action == SNAPSHOT_TAKE)
		TRY(journal_check_idle(instance));
	int result = kernel_append(instance, file.text, command);

	if (result == -EINVAL && action == SNAPSHOT_TAKE && cpu != ALL_CPUS)
		return fail(ENOTSUP, "this kernel takes snapshots of all CPUs only: leave out -c");
	return result;
}

static int require_file(const char *instance, const char *file)
{
	if (!kernel_has(instance, file))
		return fail(ENOENT, "this kernel has no %s for %s", file,
			    kernel_label(instance).text);
	return 0;
}

int buffers_find_file(const char *instance, int64_t cpu, const char *name, struct kernel_path *file)
{
	TRY(kernel_init());
	TRY(kernel_require_instance(instance));
	if (cpu == ALL_CPUS) {
		snprintf(file->text, sizeof(file->text), "%s", name);
		return require_file(instance, file->text);
	}
	int count = kernel_cpu_count();

	TRY(count);
	if (cpu >= count)
		return fail(ENOENT, "there is no CPU %" PRId64 "; they are 0 to %d", cpu,
			    count - 1);
	snprintf(file->text, sizeof(file->text), "per_cpu/cpu%" PRId64 "/%s", cpu, name);
	return require_file(instance, file->text);
}

int buffers_find_event_file(const char *instance, const char *event, const char *name,
			    struct kernel_path *file)
{
	AUTO_NAMES known = {};
	const char *found = NULL;

	TRY(kernel_init());
	TRY(kernel_require_instance(instance));
	TRY(events_list(&known));
	TRY(events_check(&known, event));
	array_for_each(each, &known.all) {
		if (!event_matches(event, *each))
			continue;
		if (found)
			return fail(EINVAL, "'%s' means both %s and %s; name one event", event,
				    found, *each);
		found = *each;
	}
	*file = event_file(found, name);
	return require_file(instance, file->text);
}
