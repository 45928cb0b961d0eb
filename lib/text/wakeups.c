// SPDX-License-Identifier: LGPL-2.1-or-later
#include "text/wakeups.h"

#define FIRST_ORDINARY_PRIORITY 100

/* Of a wake-up or a switch; all NULL for any other type. */
struct sched_fields {
	bool looked_up;
	const struct field *pid, *success;
	const struct field *next_pid, *next_prio;
};

static const struct sched_fields *fields_of(struct wakeups *wakeups, const struct event_type *type)
{
	struct sched_fields *fields =
		map_get_or_create(&wakeups->fields, (uintptr_t)type, sizeof(*fields));

	if (!fields || fields->looked_up || !type)
		return fields;
	fields->looked_up = true;
	if (streq(type->name, "sched_wakeup") || streq(type->name, "sched_wakeup_new")) {
		fields->pid = event_type_field(type, "pid");
		fields->success = event_type_field(type, "success");
	} else if (streq(type->name, "sched_switch")) {
		fields->next_pid = event_type_field(type, "next_pid");
		fields->next_prio = event_type_field(type, "next_prio");
	}
	return fields;
}

static uint64_t task_key(const struct event *event, const struct field *pid)
{
	return (uint64_t)event->record->stream->machine << 32 |
	       (uint32_t)field_unsigned(pid, event->data);
}

static int start_wait(struct wakeups *wakeups, uint64_t task, uint64_t time)
{
	uint64_t *woken_at = map_get_or_create(&wakeups->woken_at, task, sizeof(*woken_at));

	if (!woken_at)
		return error_code();
	*woken_at = time;
	return 0;
}

static void count(struct latency_summary *summary, uint64_t latency, uint64_t time)
{
	if (!summary->count || latency < summary->least) {
		summary->least = latency;
		summary->least_at = time;
	}
	if (!summary->count || latency > summary->most) {
		summary->most = latency;
		summary->most_at = time;
	}
	summary->count++;
	summary->total += latency;
}

static void add_latency(struct buffer *out, const char *label, uint64_t ns)
{
	buffer_printf(out, "%s: %" PRIu64 ".%03" PRIu64 " usecs", label, ns / NS_PER_US,
		      ns % NS_PER_US);
}

int wakeups_observe(struct wakeups *wakeups, const struct event *event, uint64_t time,
		    struct buffer *out)
{
	const struct sched_fields *fields = fields_of(wakeups, event->type);

	if (!fields)
		return error_code();
	if (fields->pid && (!fields->success || field_unsigned(fields->success, event->data)))
		return start_wait(wakeups, task_key(event, fields->pid), time);
	if (!fields->next_pid)
		return 0;
	AUTO_FREE uint64_t *woken_at =
		map_remove(&wakeups->woken_at, task_key(event, fields->next_pid));

	if (!woken_at)
		return 0;
	count(&wakeups->all, time - *woken_at, time);
	if (field_integer(fields->next_prio, event->data) < FIRST_ORDINARY_PRIORITY)
		count(&wakeups->real_time, time - *woken_at, time);
	add_latency(out, " Latency", time - *woken_at);
	return 0;
}

static void add_extreme(struct buffer *out, const char *label, uint64_t latency, uint64_t time)
{
	uint64_t us = (time + NS_PER_US / 2) / NS_PER_US;

	add_latency(out, label, latency);
	buffer_printf(out, " at timestamp: %" PRIu64 ".%06" PRIu64 "\n", us / 1000000,
		      us % 1000000);
}

static void add_summary(struct buffer *out, const char *title,
			const struct latency_summary *summary)
{
	if (!summary->count)
		return;
	buffer_add_text(out, title);
	add_latency(out, "\nAverage wakeup latency", summary->total / summary->count);
	add_extreme(out, "\nMaximum Latency", summary->most, summary->most_at);
	add_extreme(out, "Minimum Latency", summary->least, summary->least_at);
	buffer_add_char(out, '\n');
}

void wakeups_summarize(const struct wakeups *wakeups, struct buffer *out)
{
	add_summary(out, "", &wakeups->all);
	add_summary(out, "RT task timings:\n", &wakeups->real_time);
}

void wakeups_free(struct wakeups *wakeups)
{
	map_free(&wakeups->woken_at, free);
	map_free(&wakeups->fields, free);
}
