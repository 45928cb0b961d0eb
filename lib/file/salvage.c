// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * trace-cmd writes a v7 instance's table of CPUs after its data, so a file that is cut short has
 * data that nothing points to. Compressed data shows where each CPU's ends, and the statistics,
 * which come earlier, show which CPUs had any.
 */
#include "base/parse.h"
#include "file/parse_header.h"

#define INSTANCE_MARK "\nBuffer: "
#define CPU_MARK "CPU: "

/* An instance's statistics: a run of the file's options. */
struct statistics {
	char *name;
	const struct trace_option *first, *end;
};

static const char *text_of(const struct trace_option *option)
{
	return option->id == OPTION_CPUSTAT ? (const char *)option->data : "";
}

static bool counts_any(const char *text, const char *counter)
{
	const char *at = strstr(text, counter);

	return at && strtoull(at + strlen(counter), NULL, 10);
}

/* The CPU that these statistics are about, if it had events, read or still waiting; else -1. */
static long cpu_with_data(const struct trace_option *option)
{
	const char *text = text_of(option);

	if (!starts_with(text, CPU_MARK) ||
	    !(counts_any(text, "\nentries: ") || counts_any(text, "\nread events: ")))
		return -1;
	long cpu = strtol(text + strlen(CPU_MARK), NULL, 10);

	return cpu < CPU_LIMIT ? cpu : -1;
}

static bool is_described(const struct trace_header *header, const char *name)
{
	array_for_each(instance, &header->instances) {
		if (streq(instance->name, name))
			return instance->section_offset;
	}
	return false;
}

/* Finds the first instance that had events and that the file no longer describes. */
static bool find_missing_instance(const struct trace_header *header, struct statistics *found)
{
	if (!header->options.all.count)
		return false;
	const struct trace_option *last = header->options.all.items + header->options.all.count;
	const char *name = "";

	for (found->first = header->options.all.items;; found->first = found->end + 1) {
		bool had_events = false;

		for (found->end = found->first;
		     found->end < last && !starts_with(text_of(found->end), INSTANCE_MARK);
		     found->end++)
			had_events |= cpu_with_data(found->end) >= 0;
		free(found->name);
		found->name = strndup(name, strcspn(name, "\n"));
		if (found->name && had_events && !is_described(header, found->name))
			return true;
		if (found->end == last)
			return false;
		name = text_of(found->end) + strlen(INSTANCE_MARK);
	}
}

static bool is_claimed(const struct trace_header *header, uint64_t section_offset)
{
	array_for_each(instance, &header->instances) {
		if (instance->section_offset == section_offset)
			return true;
	}
	return false;
}

/* Moves @input to the body of the next section of compressed pages that nothing points to. */
static bool find_data_section(struct input *input)
{
	for (;;) {
		uint16_t id = input_uint(input, 2), flags = input_uint(input, 2);

		input_skip(input, 4);
		uint64_t size = input_uint(input, 8);

		if (input->status ||
		    (id == OPTION_BUFFER &&
		     !is_claimed(&input->file->header, input->at - SECTION_HEADER_SIZE)))
			return !input->status && flags & SECTION_COMPRESSED;
		input_skip(input, size);
	}
}

/* Passes over one CPU's chunks. Those that the cut runs through reach past the end of the file. */
static struct cpu_data measure_chunks(struct input *input, uint32_t cpu)
{
	struct cpu_data data = { .cpu = cpu,
				 .offset = input->at =
					 roundup(input->at, input->file->header.page_size) };

	for (uint32_t left = input_uint(input, 4); left && !input->status; left--)
		input_skip(input, input_uint(input, 4) + 4);
	data.size = input->status ? INT64_MAX - data.offset : input->at - data.offset;
	return data;
}

static int add_instance(struct input *input, const struct statistics *statistics)
{
	struct trace_header *header = &input->file->header;
	struct trace_instance *instance =
		*statistics->name
			? header_add_instance(header, statistics->name, "", header->page_size)
			: &header->instances.items[0];

	if (!instance)
		return error_code();
	instance->section_offset = input->at - SECTION_HEADER_SIZE;
	instance->compressed = true;
	for (const struct trace_option *option = statistics->first;
	     option < statistics->end && !input->status; option++) {
		if (cpu_with_data(option) >= 0)
			TRY(parse_add_cpu(input->file, instance,
					  measure_chunks(input, cpu_with_data(option))));
	}
	return 0;
}

int parse_salvage(struct trace_file *file, uint64_t offset)
{
	AUTO_INPUT input = { .file = file, .at = offset };
	struct statistics statistics = {};
	int status = 0;

	if (find_data_section(&input) && find_missing_instance(&file->header, &statistics))
		status = add_instance(&input, &statistics);
	free(statistics.name);
	return status;
}
