// SPDX-License-Identifier: LGPL-2.1-or-later
/* The header of a v7 file: a chain of options sections, which say where all else is. */
#include "base/cursor.h"
#include "file/parse_header.h"

#define OPTION_SECTION_LIMIT 4096
#define CPU_ENTRY_SIZE 20

struct section_header {
	bool compressed;
	uint64_t size;
};

static int read_section_header(struct trace_file *file, uint64_t offset, uint16_t id,
			       struct section_header *header)
{
	AUTO_INPUT input = { .file = file, .at = offset };
	uint16_t found = input_uint(&input, 2);

	header->compressed = input_uint(&input, 2) & SECTION_COMPRESSED;
	input_skip(&input, 4);
	header->size = input_uint(&input, 8);
	if (input.status)
		return fail_within("cannot read the %s section", id ? option_name(id) : "options");
	if (found != id || (header->compressed && file->header.codec == CODEC_NONE))
		return fail(EBADMSG, "the %s section is not where it should be",
			    id ? option_name(id) : "options");
	return 0;
}

static int locate_section(struct trace_file *file, enum section_id id, uint64_t offset)
{
	struct section_header header;

	if (read_section_header(file, offset, section_option_id(id), &header) < 0)
		trace_file_damage(file, offset, "%s", error_message());
	else
		file->sections[id] = (struct section){ .offset = offset + SECTION_HEADER_SIZE,
						       .size = header.size,
						       .compressed = header.compressed };
	return 0;
}

static struct trace_instance *start_instance(struct trace_header *header, const char *name,
					     const char *clock)
{
	struct trace_instance *top = &header->instances.items[0];

	if (*name)
		return header_add_instance(header, name, clock, header->page_size);
	if (!top->section_offset)
		return parse_set_clock(top, clock) < 0 ? NULL : top;
	error_set(EBADMSG, "the top instance is described twice");
	return NULL;
}

static int parse_cpu_entries(struct trace_file *file, struct trace_instance *instance,
			     struct cursor *cursor)
{
	uint32_t page_size = cursor_uint(cursor, 4), count = cursor_count(cursor, CPU_ENTRY_SIZE);

	if (cursor->overrun)
		return fail(EBADMSG, "a table of CPUs runs past the end of its option");
	if (!page_size_is_valid(page_size))
		return fail(EBADMSG, "a page size of %u is not a power of two from %d to %u",
			    page_size, PAGE_SIZE_LEAST, PAGE_SIZE_LIMIT);
	instance->page_size = page_size;
	while (count--) {
		struct cpu_data data = { .cpu = cursor_uint(cursor, 4) };

		data.offset = cursor_uint(cursor, 8);
		data.size = cursor_uint(cursor, 8);
		TRY(parse_add_cpu(file, instance, data));
	}
	return 0;
}

static int parse_buffer_option(struct input *input, uint16_t id, struct span data)
{
	struct trace_file *file = input->file;
	struct cursor cursor = cursor_over(data, file->header.big_endian);
	uint64_t offset = cursor_uint(&cursor, 8);
	const char *name = cursor_string(&cursor), *clock = cursor_string(&cursor);
	struct section_header section;

	if (cursor.overrun || !offset)
		return fail(EBADMSG, "a BUFFER option describes no instance");
	struct trace_instance *instance = start_instance(&file->header, name, clock);

	if (!instance)
		return error_code();
	if (read_section_header(file, offset, id, &section) < 0) {
		trace_file_damage(file, offset, "instance %s: %s", instance_label(instance),
				  error_message());
		section = (struct section_header){ .compressed = file->header.codec != CODEC_NONE };
	}
	instance->section_offset = offset;
	instance->compressed = section.compressed;
	instance->is_text = id == OPTION_BUFFER_TEXT;
	if (instance->is_text)
		TRY(parse_add_cpu(
			file, instance,
			(struct cpu_data){ 0, offset + SECTION_HEADER_SIZE, section.size }));
	else
		TRY(parse_cpu_entries(file, instance, &cursor));
	parse_tail(input, instance, data, cursor.at);
	return 0;
}

/* By v7's rule, an option that locates a section is its offset, and has the section's own id. */
static int parse_other_option(struct trace_file *file, uint16_t id, struct span data)
{
	uint64_t offset = data.size == 8 ? load_u64(data.data, file->header.big_endian) : 0;
	uint8_t found[2];
	bool is_offset = id >= OPTION_BTF && offset && offset < file->size &&
			 trace_file_read(file, found, sizeof(found), offset) == sizeof(found) &&
			 load_u16(found, file->header.big_endian) == id;

	if (is_offset && section_of_option(id) < SECTION_COUNT)
		return locate_section(file, section_of_option(id), offset);
	TRY(parse_keep_option(file, id, data));
	array_last(&file->header.options.all)->is_offset = is_offset;
	return 0;
}

static int parse_option(struct input *input, uint16_t id, struct span data, uint64_t *next_section)
{
	struct trace_file *file = input->file;
	struct cursor cursor = cursor_over(data, file->header.big_endian);
	bool is_section = section_of_option(id) < SECTION_V6_COUNT;

	if (id == OPTION_BUFFER || id == OPTION_BUFFER_TEXT)
		return parse_buffer_option(input, id, data);
	if (id != OPTION_DONE && id != OPTION_CPUCOUNT && !is_section)
		return parse_other_option(file, id, data);
	uint64_t number = cursor_uint(&cursor, id == OPTION_CPUCOUNT ? 4 : 8);

	if (cursor.overrun)
		return fail(EBADMSG, "the %s option is too short", option_name(id));
	if (id == OPTION_CPUCOUNT)
		return parse_set_cpu_count(file, number);
	if (is_section)
		return locate_section(file, section_of_option(id), number);
	*next_section = number;
	return 0;
}

static int note_options_section(struct trace_file *file, uint64_t offset)
{
	array_for_each(seen, &file->option_sections) {
		if (*seen == offset)
			return fail(EBADMSG, "the options sections form a loop");
	}
	if (file->option_sections.count == OPTION_SECTION_LIMIT)
		return fail(EBADMSG, "there are more options sections than the limit of %d",
			    OPTION_SECTION_LIMIT);
	return array_append(&file->option_sections, offset);
}

/* Replaces *@offset by that of the next options section, or 0. */
static int parse_options_section(struct input *input, uint64_t *offset)
{
	struct section_header header;
	uint16_t id;

	input->at = *offset;
	TRY(read_section_header(input->file, *offset, OPTION_DONE, &header));
	TRY(note_options_section(input->file, *offset));
	if (header.compressed)
		return fail(ENOTSUP, "the options are compressed, which no known recorder does");
	input->at += SECTION_HEADER_SIZE;
	do {
		id = input_uint(input, 2);
		struct span data = input_span(input, input_uint(input, 4));

		TRY(input_check(input, "the options"));
		TRY(parse_option(input, id, data, offset));
	} while (id != OPTION_DONE);
	return 0;
}

static int parse_compression(struct input *input)
{
	struct trace_file *file = input->file;
	const char *name = input_string(input);

	TRY(input_check(input, "the name of the compression"));
	if (codec_parse(name, &file->header.codec) < 0)
		return fail(ENOTSUP, "it is compressed with '%s'; we read zlib and zstd", name);
	file->codec_version = string_copy(input_string(input));
	return file->codec_version ? 0 : -ENOMEM;
}

/* Fails as the options did, whatever it saves. */
static int salvage(struct trace_file *file, uint64_t offset)
{
	AUTO_FREE char *cause = string_copy(error_message());

	if (!cause)
		return -ENOMEM;
	TRY(parse_salvage(file, offset));
	return fail(EBADMSG, "%s", cause);
}

int parse_v7(struct input *input)
{
	const struct trace_header *header = &input->file->header;

	TRY(parse_compression(input));
	uint64_t offset = input_uint(input, 8);

	TRY(input_check(input, "the offset of the options"));
	for (uint64_t parsed_to = 0; offset; parsed_to = input->at) {
		int status = parse_options_section(input, &offset);

		if (status < 0)
			return parsed_to && status != -ENOMEM ? salvage(input->file, parsed_to)
							      : status;
	}
	if (header->instances.count == 1 && !header->instances.items[0].section_offset)
		return fail(EBADMSG, "it describes no trace data: the recording did not finish");
	return 0;
}
