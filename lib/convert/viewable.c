// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/viewable.h"

#include <fcntl.h>

#include "convert/convert.h"
#include "convert/derived.h"
#include "timeline/choice.h"

#define SUFFIX ".dat"

/* Whether report would move the instances onto one clock, and could for them all. */
static bool is_merged_by_conversion(const struct timeline *timeline)
{
	array_for_each(stream, &timeline->streams) {
		if (!stream->track->converted)
			return false;
	}
	return timeline->streams.count > 0;
}

/* KernelShark knows a trace by its suffix, and distributions build it without zlib. */
static bool opens_in_kernelshark(const struct trace_file *file)
{
	const char *suffix = strrchr(file->path, '.');

	return suffix && streq(suffix, SUFFIX) && file->header.codec != CODEC_ZLIB;
}

/* Returns whether a copy is needed, and completes ->clock. */
static int plan_copy(struct convert_options *options)
{
	struct timeline_input input = { .path = options->input };
	struct timeline_options reading = {
		.inputs = { .items = &input, .count = 1, .capacity = 1 }, .quiet = true
	};
	struct timeline *timeline = timeline_open(&reading);

	if (!timeline)
		return error_code();
	const struct trace_file *file = timeline->sources.items->file;
	int result = trace_file_refuse_text(file, "view");

	if (!options->clock && is_merged_by_conversion(timeline))
		options->clock = timeline_clock_name(timeline->clock);
	if (!options->clock)
		timeline_warn(timeline);
	if (result == 0)
		result = options->clock || !opens_in_kernelshark(file);
	timeline_close(timeline);
	return result;
}

int viewable_copy(const char *path, const char *clock, const struct progress *progress,
		  struct names *copies)
{
	struct convert_options options = { .input = path,
					   .version = 7,
					   .codec = CODEC_ZSTD,
					   .clock = clock,
					   .progress = progress,
					   .companions = copies };
	const char *directory = secure_getenv("TMPDIR");
	int needed = plan_copy(&options);

	if (needed <= 0)
		return needed;
	AUTO_FREE char *copy =
		string_format("%s/%.100s.XXXXXX" SUFFIX,
			      directory && directory[0] ? directory : "/tmp", base_name(path));

	if (!copy)
		return -ENOMEM;
	/* The conversion replaces this empty file, and keeps its mode of 0600. */
	AUTO_CLOSE int fd = mkostemps(copy, strlen(SUFFIX), O_CLOEXEC);

	if (fd < 0)
		return fail_errno("cannot create %s", copy);
	options.output = copy;
	if (names_add(copies, copy) == 0)
		return convert_file(&options);
	unlink(copy);
	return -ENOMEM;
}
