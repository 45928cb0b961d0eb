// SPDX-License-Identifier: LGPL-2.1-or-later
/* A record, with what it takes to understand it. */
#pragma once

#include "file/catalog.h"
#include "timeline/timeline.h"

struct event {
	const struct record *record;
	struct span data;	       /* the record's bytes, for the field_ accessors */
	const struct event_type *type; /* NULL if the file has no format for it */
	struct catalog *catalog;
	int32_t pid;
};

static inline struct event event_of(struct catalog *catalog, const struct record *record)
{
	struct span data = { record->data, record->size };

	return (struct event){
		.record = record,
		.data = data,
		.type = catalog_type(catalog, load_u16(data.data, catalog->big_endian)),
		.catalog = catalog,
		.pid = record_pid(data, catalog->big_endian),
	};
}

/* The tasks that a scheduler event is about. A wakeup has only the first. */
enum task_role {
	ROLE_PREVIOUS,
	ROLE_WOKEN = ROLE_PREVIOUS,
	ROLE_NEXT,
};

static inline int32_t event_task_pid(const struct event *event, enum task_role role)
{
	return (int32_t)field_integer(event->type->tasks[role].pid, event->data);
}

static inline struct span event_task_comm(const struct event *event, enum task_role role)
{
	return field_text(event->type->tasks[role].comm, event->data);
}

/* If @event is the scheduler's, it names those of its tasks that the catalog has no name for. */
static inline void event_learn_names(const struct event *event)
{
	for (size_t role = 0; event->type && role < event->type->task_count; role++) {
		struct task_names *names = catalog_task_names(event->catalog);
		int32_t pid = event_task_pid(event, role);

		if (unlikely(!task_name_known(names, pid)) && event->type->tasks[role].comm)
			task_names_learn(names, pid, event_task_comm(event, role));
	}
}
