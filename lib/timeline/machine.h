// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A machine is one boot of one kernel. A pid, a CPU's number or a kernel address means something
 * only within its machine.
 *
 * Files belong to the same machine if they have the same boot id. A file without one goes by its
 * trace id, and a file with neither is a machine of its own.
 *
 * Files of a machine that have the same trace id and describe the kernel alike are the parts of one
 * recording, such as split makes. They share one catalog. Other recordings of the machine have
 * their own, since task names, modules and dynamic events change, but share its symbols if they
 * can.
 *
 * A companion (file/companions.h) is of the machine that its link names, even if that is a
 * container on its controller's kernel.
 */
#pragma once

#include "file/catalog.h"
#include "file/companions.h"

/* One file. */
struct source {
	size_t index;
	size_t input; /* the index of the one that named it, or else its controller */
	struct trace_file *file;
	const char *boot_id; /* or NULL */
	uint64_t trace_id;   /* or 0 */
	struct machine *machine;
	struct source *first_part; /* of its recording; this one, unless an earlier input is */
	size_t recording;	   /* its index in the machine's */
	struct catalog *catalog;   /* the machine's; NULL until machine_open_catalogs() */
	struct calibration *calibration;
	struct clock_model *model;
	struct time_shift *time_shift; /* a guest's, onto its host's clock */
	struct companion_link *link;   /* NULL unless it is a companion */
	struct link_model *link_model;
	const struct source *controller; /* NULL unless that is open, and the link leads to it */
};

struct machine {
	size_t index;
	/*
	 * Its host name. To tell several machines apart, a file's name stands in for a missing one,
	 * or follows an '@' after a repeated one. So it is "" only for a machine that is alone.
	 */
	char *name;
	uint32_t cpu_count;
	ARRAY(struct source *) recordings; /* the first part of each */
};

struct machines {
	struct machine *items; /* in the order of their first files */
	size_t count;
};

/* Sorts @count sources, whose files are open, into machines and recordings. */
MUST_CHECK int machines_find(struct machines *machines, struct source *sources, size_t count);
void machines_free(struct machines *machines);

/* Reads the event types of each recording, and gives its first part a ->catalog. */
MUST_CHECK int machine_open_catalogs(struct machine *machine);

/* The name that a file of the machine has for @pid, or NULL. Its catalogs must be open. */
const char *machine_task_name(const struct machine *machine, int32_t pid);

/* The machine's first type with the very same format, which stands for all of them. */
const struct event_type *machine_type(const struct machine *machine, const struct event_type *type);

/* A companion's way to its ->controller. */
static inline struct link_path source_link_path(const struct source *source)
{
	return (struct link_path){ .far = source->model,
				   .link = source->link_model,
				   .near = source->controller->model };
}

/* The source on whose clocks it is shown: its controller, or itself. */
static inline const struct source *source_keeping_time(const struct source *source)
{
	return source->controller ?: source;
}

/* clock_conversion_init(), from a clock of @source to one of source_keeping_time(). */
MUST_CHECK int source_conversion_init(struct clock_conversion *conversion,
				      const struct source *source, enum clock_id from, uint32_t cpu,
				      enum clock_id to);

/* A file's name without its folder. */
const char *source_label(const struct source *source);

/* The index of the first part, for side tables that a recording's parts share. */
static inline size_t first_part_index(const struct source *source)
{
	return source->first_part->index;
}

static inline bool is_first_part(const struct source *source)
{
	return source->first_part == source;
}
