// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds a trace file from raw ring-buffer pages, such as a crashed trace-cmd leaves behind. */
#pragma once

#include "base/base.h"

struct restore_request {
	const char *output;
	const char *description; /* a trace file that describes the machine, or NULL for this one */
	const char *tracefs;	 /* a copy to use instead of this machine's, or NULL */
	const char *kallsyms;	 /* likewise */
	char *const *page_files; /* one for each CPU */
	size_t page_file_count;
};

/* Writes the output, unless a file holds no pages. Fails afterwards if it left out damaged ones. */
MUST_CHECK int restore_run(const struct restore_request *request);
