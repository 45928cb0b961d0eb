// SPDX-License-Identifier: LGPL-2.1-or-later
/* Whole files: the header, sections, blocks, seeking and the merge. */
#include <stdio.h>
#include <sys/mman.h>

#include "ask/clocks/clock_output.h"
#include "base/io.h"
#include "fuzz.h"
#include "text/dump.h"

static void describe(const struct timeline *timeline)
{
	CLEANUP(clock_summaries_free) struct clock_summaries summaries = {};
	struct trace_file *file = timeline->sources.items[0].file;
	struct dump_parts parts;
	AUTO_BUFFER text = {};

	if (clock_summaries_make(&summaries, timeline) == 0) {
		clocks_print(&summaries, NULL, &text);
		clocks_print_json(&summaries, NULL, &text);
		clocks_print_html(&summaries, NULL, &text);
	}
	IGNORE_FAILURE(dump_file(file, memset(&parts, true, sizeof(parts)), &text));
	IGNORE_FAILURE(dump_validate(file));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("trace", 0);
	char path[64];
	struct timeline_input input = { path };
	struct timeline_options options = { .inputs = { &input, 1, 1 },
					    .from = size % 2 * NS_PER_SEC };

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (write_all(fd, data, size, path) < 0)
		abort();
	struct timeline *timeline = timeline_open(&options);

	if (!timeline)
		return 0;
	for (const struct record *record; (record = timeline_next(timeline));)
		checksum(record->data[record->size - 1],
			 (struct span){ record->data, record->size });
	describe(timeline);
	timeline_close(timeline);
	return 0;
}
