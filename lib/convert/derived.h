// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes a trace that has the kernel's description from another, and pages from its caller. */
#pragma once

#include "base/output_file.h"
#include "base/progress.h"
#include "file/writer.h"

struct derived_file {
	struct trace_file *origin;
	const struct trace_header *header;
	/* As in struct trace_source. @instance counts in ->header. */
	ssize_t (*read)(void *context, size_t instance, uint32_t cpu, void *into, size_t size);
	void *context;
	const struct progress *progress;
};

/* Leaves @output for the caller to commit. */
MUST_CHECK int derived_write(const struct derived_file *derived, struct output_file *output);
