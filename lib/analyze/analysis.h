// SPDX-License-Identifier: LGPL-2.1-or-later
/* One pass over a timeline. It hands each event to those who subscribed, and keeps the caveats. */
#pragma once

#include "analyze/tasks.h"
#include "base/buffer.h"
#include "timeline/scan.h"

#define BINDING_FIELD_LIMIT 6

struct binding;

/* A table of these ends with {}. */
struct subscription {
	const char *system, *name; /* globs */
	int (*handle)(const struct event *event, const struct binding *binding);
	const char *fields[BINDING_FIELD_LIMIT];
	int detail;
	/* Otherwise, of instances that hold the same event for one CPU, only the first is heard. */
	bool every_instance;
	bool last_resort; /* only for the types that no earlier subscription wants */
};

/* A subscription, applied to one event type of one file. */
struct binding {
	const struct subscription *subscription;
	void *context;
	const struct field *fields[BINDING_FIELD_LIMIT]; /* NULL where the type lacks one */
	struct binding *next;
};

struct subscriber {
	const struct subscription *table;
	void *context;
};

/* Set ->scan, which is borrowed, in one that is all zeroes. */
struct analysis {
	struct scan *scan;
	struct tasks tasks;
	struct intern_table names, stacks;
	bool chose_tasks;     /* the user said whom to follow, so the trace does not */
	bool recorded_for_it; /* the trace was made just now, with the events that the question
				 needs */
	struct map device_names;
	struct map state_letters; /* a struct task_states for each sched_switch type */
	uint64_t event_count, first, last;
	uint64_t lost_count; /* events known to be lost */
	bool any_lost;
	bool is_uncounted; /* more may have been lost, as when a buffer was cleared */
	/* Optional: events were lost on this record's stream, just before it. */
	int (*on_loss)(void *context, const struct record *record);
	void *loss_context;
	ARRAY(char *) notes; /* what the reader of the answer must know */
	ARRAY(struct subscriber) subscribers;
	struct type_slots *slots; /* by source */
};

void analysis_free(struct analysis *analysis);

#define AUTO_ANALYSIS CLEANUP(analysis_free) struct analysis

/* Handlers run in the order in which they were subscribed. @table must outlive the pass. */
int analysis_subscribe(struct analysis *analysis, const struct subscription *table, void *context);

/* One event, for a caller that has its own source of them. Ends with analysis_finish(). */
int analysis_feed(struct analysis *analysis, const struct event *event);
int analysis_finish(struct analysis *analysis);

/* Feeds every event of the scan, and finishes. */
int analysis_run(struct analysis *analysis);

/* How many events had a name that matches the glob @name. */
uint64_t analysis_count(const struct analysis *analysis, const char *name);

PRINTF_LIKE(2, 3) int analysis_note(struct analysis *analysis, const char *format, ...);

/* If events were lost, notes how many, then @effect, then what to do about it. */
int analysis_note_losses(struct analysis *analysis, const char *effect);

/* Logs each note as a warning. */
void analysis_log_notes(const struct analysis *analysis);

/* The name that report shows for @pid. */
const char *analysis_task_name(const struct analysis *analysis, int32_t pid);

/* The name that the scheduler last gave @task, or else the one that report shows. */
const char *analysis_task_comm(const struct analysis *analysis, const struct task *task);

/* The members that every JSON answer starts with, after its opening brace. */
void analysis_add_json(const struct analysis *analysis, struct buffer *out);

/* Tells apart the idle tasks, which all have pid 0. */
static inline uint64_t event_task_key(const struct event *event)
{
	return event->pid ? (uint32_t)event->pid : (uint64_t)(event->record->stream->cpu + 1) << 32;
}

static inline int64_t bound_integer(const struct event *event, const struct binding *binding,
				    size_t field)
{
	return field_integer(binding->fields[field], event->data);
}

static inline struct span bound_text(const struct event *event, const struct binding *binding,
				     size_t field)
{
	return field_text(binding->fields[field], event->data);
}

/* scan_open() for durations: a file in cycles or ticks is put on mono, which sets ->clock. */
struct scan *analysis_open_scan(struct timeline_options *options);
