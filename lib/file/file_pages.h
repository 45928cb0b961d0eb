// SPDX-License-Identifier: LGPL-2.1-or-later
/* One CPU's pages in a file, as a page source. What cannot be read is damage to the file. */
#pragma once

#include "file/reader.h"
#include "ring/page_source.h"

/* Sources that are read on one thread may share a @codec. */
struct page_source *file_pages_open(struct trace_file *file, const struct trace_instance *instance,
				    const struct cpu_data *data, struct codec_state *codec);
