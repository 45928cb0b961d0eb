// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/restore.h"

#include "base/io.h"
#include "base/output_file.h"
#include "capture/metadata.h"
#include "control/page_files.h"
#include "file/writer.h"
#include "tracefs/setting.h"

/* The machine is described by either ->description or ->metadata. */
struct restoration {
	struct trace_header header;
	struct page_files pages;
	struct trace_file *description;
	struct metadata metadata;
	char *tracefs, *kallsyms;
};

static void restoration_free(struct restoration *job)
{
	header_free(&job->header);
	array_free(&job->pages.all);
	trace_file_close(job->description);
	metadata_free(&job->metadata);
	free(job->tracefs);
	free(job->kallsyms);
}

static int start_header(struct restoration *job, const char *clock, uint8_t long_size)
{
	struct page_layout layout = job->pages.layout;

	job->header = (struct trace_header){ .version = 7,
					     .big_endian = layout.big_endian,
					     .long_size = long_size,
					     .page_size = layout.size,
					     .codec = CODEC_NONE };
	struct trace_instance *top = header_add_instance(&job->header, "", clock, layout.size);

	if (!top)
		return error_code();
	array_for_each(file, &job->pages.all) {
		TRY(array_append(&top->cpus, (struct cpu_data){ .cpu = file->cpu }));
		job->header.cpu_count = file->cpu + 1;
	}
	return 0;
}

static int describe_from_file(struct restoration *job, const char *path)
{
	job->description = trace_file_open_description(path);
	if (!job->description)
		return error_code();
	const struct trace_header *header = &job->description->header;
	const char *clock = header->instances.items[0].clock;

	job->pages.layout = job->description->layout;
	return start_header(job, clock[0] ? clock : "local", header->long_size);
}

/* The metadata's reader takes absolute paths. */
static int resolve(const char *path, char **absolute)
{
	*absolute = realpath(path, NULL);
	return *absolute ? 0 : fail_errno("cannot open %s", path);
}

static int describe_from_tracefs(struct restoration *job, const struct restore_request *request)
{
	AUTO_BUFFER header_page = {};

	if (!request->tracefs)
		TRY(kernel_init());
	TRY(resolve(request->tracefs ? request->tracefs : kernel_path("", ".").text,
		    &job->tracefs));
	TRY(resolve(request->kallsyms ? request->kallsyms : "/proc/kallsyms", &job->kallsyms));
	job->metadata = (struct metadata){ .directory = job->tracefs, .kallsyms = job->kallsyms };
	TRY(read_file(kernel_path("", "%s/events/header_page", job->tracefs).text, &header_page));
	TRY(page_layout_parse(&job->pages.layout, buffer_span(&header_page), HOST_BIG_ENDIAN));
	AUTO_FREE char *clock =
		setting_read("", kernel_path("", "%s/trace_clock", job->tracefs).text);

	return start_header(job, clock ? clock : "local", job->pages.layout.long_size);
}

static int give_section(void *context, enum section_id id, struct span *body)
{
	struct restoration *job = context;

	if (job->description)
		return trace_file_section(job->description, id, body);
	return metadata_section(&job->metadata, id, body);
}

static ssize_t give_pages(void *context, size_t instance, uint32_t cpu, void *into, size_t size)
{
	return page_files_read(&((struct restoration *)context)->pages, cpu, into, size);
}

static int check_request(const struct restore_request *request)
{
	if (request->description && (request->tracefs || request->kallsyms))
		return fail(EINVAL, "-i describes the machine already: leave out -t and -k");
	for (size_t i = 0; i < request->page_file_count; i++) {
		if (access(request->page_files[i], F_OK))
			return fail_errno("cannot open %s", request->page_files[i]);
	}
	return 0;
}

static int open_output(struct output_file *output, const struct restore_request *request)
{
	TRY(output_file_open(output, request->output));
	if (request->description)
		TRY(output_file_add_input(output, request->description));
	if (request->kallsyms)
		TRY(output_file_add_input(output, request->kallsyms));
	for (size_t i = 0; i < request->page_file_count; i++)
		TRY(output_file_add_input(output, request->page_files[i]));
	return 0;
}

static int check_damage(const struct restoration *job, const char *output)
{
	uint64_t damaged = 0;

	array_for_each(file, &job->pages.all)
		damaged += file->damaged_pages;
	if (damaged)
		return fail(EBADMSG, "%s has all but %" PRIu64 " damaged page%s", output, damaged,
			    damaged == 1 ? "" : "s");
	return job->description ? trace_file_check(job->description) : 0;
}

int restore_run(const struct restore_request *request)
{
	CLEANUP(restoration_free) struct restoration job = {};
	struct trace_source source = { .section = give_section,
				       .read = give_pages,
				       .context = &job };
	AUTO_OUTPUT_FILE output = {};

	TRY(check_request(request));
	TRY(page_files_add(&job.pages, request->page_files, request->page_file_count));
	TRY(request->description ? describe_from_file(&job, request->description)
				 : describe_from_tracefs(&job, request));
	TRY(open_output(&output, request));
	TRY(trace_write(output.fd, request->output, &job.header, &source));
	TRY(output_file_commit(&output));
	return check_damage(&job, request->output);
}
