// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Probes and synthetic events, which belong to no instance. libtracefs 1.6 mistakes uprobes for
 * kprobes when it lists them, so this reads dynamic_events itself.
 */
#pragma once

#include "tracefs/kernel.h"

enum dynamic_kind {
	DYNAMIC_KPROBE,
	DYNAMIC_KRETPROBE,
	DYNAMIC_UPROBE,
	DYNAMIC_URETPROBE,
	DYNAMIC_EPROBE,
	DYNAMIC_SYNTHETIC,
	DYNAMIC_FPROBE,
	DYNAMIC_KIND_COUNT,
};

#define DYNAMIC_BIT(kind) (1U << (kind))

/* Adds the bit of "kprobe" and the like, or every bit for "all". */
MUST_CHECK int dynamic_kinds_parse(const char *name, unsigned *kinds);

/* Adds the lines of dynamic_events that define events of these kinds. */
MUST_CHECK int dynamic_events_list(unsigned kinds, struct names *into);

/* Removes those of the other kinds, first switching them off wherever no recording is running. */
MUST_CHECK int dynamic_events_remove(unsigned kept_kinds);
