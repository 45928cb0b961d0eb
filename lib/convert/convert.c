// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/convert.h"

#include "base/log.h"
#include "convert/copy.h"
#include "convert/derived.h"
#include "convert/retime.h"

/* The pages come either from ->copy or, on a new clock, from ->repager. */
struct convert_job {
	struct trace_header header;
	struct derived_file derived;
	struct page_copy copy;
	struct repager repager;
	struct timeline *timeline;
	struct output_file output;
};

static void convert_job_free(struct convert_job *job)
{
	output_file_close(&job->output);
	header_free(&job->header);
	page_copy_free(&job->copy);
	trace_file_close(job->copy.file);
	repager_free(&job->repager);
	timeline_close(job->timeline);
}

static int prepare_copy(struct convert_job *job, const char *path, const struct progress *progress)
{
	struct trace_file *file = job->copy.file = trace_file_open(path);

	if (!file)
		return error_code();
	job->derived = (struct derived_file){ .origin = file,
					      .header = &job->header,
					      .read = page_copy_read,
					      .context = &job->copy,
					      .progress = progress };
	return header_copy(&job->header, &file->header);
}

static int prepare_rewrite(struct convert_job *job, const char *path, const char *clock,
			   const struct progress *progress)
{
	struct timeline_input input = { .path = path };
	struct timeline_options options = {
		.inputs = { .items = &input, .count = 1, .capacity = 1 },
		.clock = clock,
		.no_date = true
	};

	TRY(retime_check(path));
	job->timeline = timeline_open(&options);
	if (!job->timeline)
		return error_code();
	struct trace_file *file = job->timeline->sources.items->file;

	job->derived = (struct derived_file){ .origin = file,
					      .header = &job->header,
					      .read = repager_read,
					      .context = &job->repager,
					      .progress = progress };
	TRY(header_copy(&job->header, &file->header));
	TRY(repager_init(&job->repager, job->timeline));
	return retime(&job->header, &job->repager);
}

/* The writer drops these without a word, which suits only a new recording. */
static int check_text_fits(const struct trace_header *header)
{
	const struct trace_instance *top = header->instances.items;

	if (header->version != 6 || !top->is_text)
		return 0;
	if (top->options.all.count)
		return fail(
			EINVAL,
			"file version 6 cannot hold clock samples or settings beside latency text; use version 7");
	if (top->clock[0])
		log_warning("file version 6 cannot say that this latency text is on the clock %s",
			    top->clock);
	return 0;
}

int convert_file(const struct convert_options *options)
{
	CLEANUP(convert_job_free) struct convert_job job = {};

	TRY(options->clock
		    ? prepare_rewrite(&job, options->input, options->clock, options->progress)
		    : prepare_copy(&job, options->input, options->progress));
	job.header.version = options->version;
	job.header.codec = options->codec;
	TRY(trace_check_writable(&job.header));
	TRY(check_text_fits(&job.header));
	TRY(output_file_open(&job.output, options->output));
	TRY(output_file_add_input(&job.output, options->input));
	TRY(derived_write(&job.derived, &job.output));
	TRY(output_file_commit(&job.output));
	if (trace_file_check(job.derived.origin) < 0)
		return fail_within("%s has only what was intact", options->output);
	return 0;
}

int convert_in_place(const char *path, const char *clock, const struct progress *progress)
{
	CLEANUP(convert_job_free) struct convert_job job = {};

	TRY(prepare_rewrite(&job, path, clock, progress));
	TRY(output_file_open(&job.output, path));
	TRY(derived_write(&job.derived, &job.output));
	TRY(trace_file_check(job.derived.origin));
	return output_file_commit(&job.output);
}
