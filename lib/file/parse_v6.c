// SPDX-License-Identifier: LGPL-2.1-or-later
/* The header of a v6 file: sections one after another, then options, then tables of CPUs. */
#include "base/cursor.h"
#include "clock/clocks.h"
#include "file/parse_header.h"
#include "file/tail.h"

#define CLOCK_TEXT_LIMIT 1024

static void skip_sized(struct input *input, size_t width)
{
	input_skip(input, input_uint(input, width));
}

static void skip_formats(struct input *input)
{
	for (uint32_t left = input_uint(input, 4); left && !input->status; left--)
		skip_sized(input, 8);
}

static void skip_section(struct input *input, enum section_id id)
{
	if (id == SECTION_HEADER_INFO) {
		for (int part = 0; part < 2; part++) {
			input_string(input);
			skip_sized(input, 8);
		}
	} else if (id == SECTION_FTRACE_EVENTS) {
		skip_formats(input);
	} else if (id == SECTION_EVENT_FORMATS) {
		for (uint32_t left = input_uint(input, 4); left && !input->status; left--) {
			input_string(input);
			skip_formats(input);
		}
	} else {
		skip_sized(input, section_prefix_size(id));
	}
}

static int locate_sections(struct input *input)
{
	for (int id = 0; id < SECTION_V6_COUNT; id++) {
		uint64_t start = input->at;

		skip_section(input, id);
		TRY(input_check(input, section_title(id)));
		input->file->sections[id] =
			(struct section){ .offset = start, .size = input->at - start };
	}
	return 0;
}

static int parse_buffer_option(struct input *input, struct span data)
{
	struct trace_header *header = &input->file->header;
	struct cursor cursor = cursor_over(data, header->big_endian);
	uint64_t offset = cursor_uint(&cursor, 8);
	const char *name = cursor_string(&cursor);

	if (cursor.overrun || !*name)
		return fail(EBADMSG, "a BUFFER option names no instance");
	struct trace_instance *instance = header_add_instance(header, name, "", header->page_size);

	if (!instance)
		return error_code();
	instance->section_offset = offset;
	parse_tail(input, instance, data, cursor.at);
	return 0;
}

static int parse_options(struct input *input)
{
	for (;;) {
		uint16_t id = input_uint(input, 2);
		struct span data = input_span(input, id == OPTION_DONE ? 0 : input_uint(input, 4));

		TRY(input_check(input, "the options"));
		if (id == OPTION_DONE)
			return 0;
		if (id == OPTION_BUFFER)
			TRY(parse_buffer_option(input, data));
		else if (id != OPTION_CPUCOUNT)
			TRY(parse_keep_option(input->file, id, data));
	}
}

static bool next_label_is(struct input *input, const char *label)
{
	struct span found = input_span(input, LABEL_SIZE);

	if (found.size && memcmp(found.data, label, LABEL_SIZE) == 0)
		return true;
	input->at -= found.size;
	return false;
}

/* The clock follows the table of CPUs. Old recorders left it out, or wrote something else. */
static int parse_clock(struct input *input, struct trace_instance *instance)
{
	if (!options_find(&input->file->header.options, OPTION_TRACECLOCK))
		return 0;
	uint64_t size = input_uint(input, 8);
	AUTO_FREE char *clock =
		selected_clock(input_span(input, size <= CLOCK_TEXT_LIMIT ? size : 0));

	return clock ? parse_set_clock(instance, clock) : 0;
}

/* The top instance has no BUFFER option: its tail follows its table of CPUs and its clock. */
static void parse_top_tail(struct input *input, struct trace_instance *top)
{
	struct span start = input_span(input, MIN(TAIL_START_SIZE, input_left(input)));
	uint64_t size = tail_size(start, input->file->header.big_endian);

	input->at -= start.size;
	parse_tail(input, top, input_span(input, size), 0);
}

static int parse_cpu_table(struct input *input, struct trace_instance *instance)
{
	if (!next_label_is(input, LABEL_FLYRECORD) && !input->status)
		return fail(EBADMSG, "the data of instance %s is not where it should be",
			    instance_label(instance));
	for (uint32_t cpu = 0; cpu < input->file->header.cpu_count && !input->status; cpu++) {
		struct cpu_data data = { .cpu = cpu, .offset = input_uint(input, 8) };

		data.size = input_uint(input, 8);
		TRY(parse_add_cpu(input->file, instance, data));
	}
	TRY(parse_clock(input, instance));
	if (!*instance->name)
		parse_top_tail(input, instance);
	return input_check(input, "a table of CPUs");
}

int parse_v6(struct input *input)
{
	struct trace_file *file = input->file;

	TRY(locate_sections(input));
	TRY(parse_set_cpu_count(file, input_uint(input, 4)));
	if (next_label_is(input, LABEL_OPTIONS))
		TRY(parse_options(input));
	struct trace_instance *top = &file->header.instances.items[0];

	top->section_offset = input->at;
	if (next_label_is(input, LABEL_LATENCY)) {
		top->is_text = true;
		return parse_add_cpu(
			file, top,
			(struct cpu_data){ .offset = input->at, .size = file->size - input->at });
	}
	array_for_each(instance, &file->header.instances) {
		input->at = instance->section_offset;
		input->status = 0;
		if (parse_cpu_table(input, instance) < 0)
			trace_file_damage(file, instance->section_offset, "%s", error_message());
	}
	return 0;
}
