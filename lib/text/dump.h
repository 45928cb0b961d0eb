// SPDX-License-Identifier: LGPL-2.1-or-later
/* A file's metadata as text, in the layout of trace-cmd dump. */
#pragma once

#include "file/reader.h"

struct dump_parts {
	bool summary, head_page, head_event, ftrace_events, systems, events;
	bool kallsyms, printk, cmd_lines, options, flyrecord, clock, sections;
};

MUST_CHECK int dump_file(struct trace_file *file, const struct dump_parts *parts,
			 struct buffer *out);

/* Reads every section, block and page. What is wrong is logged and counted as damage. */
MUST_CHECK int dump_validate(struct trace_file *file);

/* For dump_file(): one option with its contents decoded. */
void dump_option(const struct trace_header *header, const struct trace_option *option, bool nested,
		 struct buffer *out);
