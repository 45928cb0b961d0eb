// SPDX-License-Identifier: LGPL-2.1-or-later
/* The contents of the options that describe an instance's clock and losses. */
#pragma once

#include "file/clock_series.h"

/* Adds TSC2NSEC to the file's options or to an instance's. */
MUST_CHECK int extension_add_tsc2nsec(const struct trace_header *header, struct option_list *list,
				      struct tsc_scale scale);

/* The TSC2NSEC that is in force for @instance, or none. */
struct tsc_scale extension_get_tsc2nsec(const struct trace_header *header,
					const struct trace_instance *instance);

struct cpu_loss {
	uint32_t cpu;
	uint64_t overwritten; /* old events that new ones replaced */
	uint64_t dropped;     /* new events that found no room: no page marks these */
};

struct losses {
	ARRAY(struct cpu_loss) cpus;
};

MUST_CHECK int extension_add_losses(const struct trace_header *header,
				    struct trace_instance *instance, const struct losses *losses);
MUST_CHECK int extension_get_losses(const struct trace_header *header,
				    const struct trace_instance *instance, struct losses *losses);

/* Where the times of an instance came from, if they were rewritten onto another clock. */
struct time_origin {
	const char *clock; /* NULL if they never were */
	uint64_t bound_ns; /* the error that the rewriting added */
};

MUST_CHECK int extension_set_origin(const struct trace_header *header,
				    struct trace_instance *instance, struct time_origin origin);
struct time_origin extension_get_origin(const struct trace_header *header,
					const struct trace_instance *instance);

/*
 * OPTION_SETUP is text, a line for each setting: "name=value". OPTION_DISRUPTIONS is a sentence to
 * a line. OPTION_BOOT_ID is the kernel's.
 */
