// SPDX-License-Identifier: LGPL-2.1-or-later
#include "text/dump.h"

#include "base/cursor.h"
#include "file/blocks.h"
#include "file/dat.h"

static void dump_initial_format(const struct trace_file *file, struct buffer *out)
{
	const struct trace_header *header = &file->header;

	buffer_printf(out, "\n Tracing meta data in file %s:\n\t[Initial format]\n", file->path);
	buffer_printf(out, "\t\t%d\t[Version]\n", header->version);
	buffer_printf(out, "\t\t%d\t[%s endian]\n", header->big_endian,
		      header->big_endian ? "Big" : "Little");
	buffer_printf(out, "\t\t%d\t[Bytes in a long]\n", header->long_size);
	buffer_printf(out, "\t\t%u\t[Page size, bytes]\n", header->page_size);
	if (header->version == 6)
		return;
	buffer_printf(out, "\t\t%s\t[Compression algorithm]\n", codec_name(header->codec));
	buffer_printf(out, "\t\t%s\t[Compression version]\n", file->codec_version);
}

static void dump_text(const char *title, struct span text, bool whole, struct buffer *out)
{
	buffer_printf(out, "\t[%s, %zu bytes]\n", title, text.size);
	if (whole) {
		buffer_add(out, text.data, text.size);
		buffer_add_char(out, '\n');
	}
}

static void dump_text_section(struct trace_file *file, enum section_id id, const char *title,
			      bool whole, bool summary, struct buffer *out)
{
	if (whole || summary)
		dump_text(title, trace_file_text(file, id), whole, out);
}

static void dump_formats(struct cursor *cursor, uint32_t count, bool shown, struct buffer *out)
{
	while (count--) {
		struct span format = cursor_span(cursor, cursor_uint(cursor, 8));

		if (shown && !cursor->overrun) {
			buffer_add(out, format.data, format.size);
			buffer_add_char(out, '\n');
		}
	}
}

static int dump_format_section(struct trace_file *file, enum section_id id, bool systems,
			       bool formats, struct buffer *out)
{
	struct span body;

	TRY(trace_file_section(file, id, &body));
	struct cursor cursor = cursor_over(body, file->header.big_endian);
	uint32_t count = cursor_count(&cursor, 5);

	if (id == SECTION_FTRACE_EVENTS) {
		buffer_printf(out, "\t[Ftrace format, %u events]\n", count);
		dump_formats(&cursor, count, formats, out);
	} else {
		buffer_printf(out, "\t[Events format, %u systems]\n", count);
	}
	while (id == SECTION_EVENT_FORMATS && count-- && !cursor.overrun) {
		const char *system = cursor_string(&cursor);
		uint32_t events = cursor_count(&cursor, 8);

		if (systems)
			buffer_printf(out, "\t\t%s %u [system, events]\n", system, events);
		dump_formats(&cursor, events, formats, out);
	}
	if (cursor.overrun && body.size)
		trace_file_damage(file, file->sections[id].offset,
				  "the %s section is shorter than it claims", section_title(id));
	return 0;
}

static int dump_kernel_sections(struct trace_file *file, const struct dump_parts *parts,
				struct buffer *out)
{
	if (parts->summary || parts->head_page)
		dump_text("Header page", file->header_page, parts->head_page, out);
	if (parts->summary || parts->head_event)
		dump_text("Header event", file->header_event, parts->head_event, out);
	if (parts->summary || parts->ftrace_events)
		TRY(dump_format_section(file, SECTION_FTRACE_EVENTS, false, parts->ftrace_events,
					out));
	if (parts->summary || parts->systems || parts->events)
		TRY(dump_format_section(file, SECTION_EVENT_FORMATS, parts->systems, parts->events,
					out));
	dump_text_section(file, SECTION_KALLSYMS, "Kallsyms", parts->kallsyms, parts->summary, out);
	dump_text_section(file, SECTION_PRINTK, "Trace printk", parts->printk, parts->summary, out);
	dump_text_section(file, SECTION_CMDLINES, "Saved command lines", parts->cmd_lines,
			  parts->summary, out);
	return 0;
}

static void dump_buffer_summary(const struct trace_instance *instance, struct buffer *out)
{
	uint64_t size = 0;

	array_for_each(data, &instance->cpus)
		size += data->size;
	buffer_printf(out, "\t[buffer \"%s\", \"%s\" clock, ", instance->name, instance->clock);
	if (instance->is_text)
		buffer_add_text(out, "latency data]\n");
	else
		buffer_printf(out, "%u page size, %zu cpus, %" PRIu64 " bytes flyrecord data]\n",
			      instance->page_size, instance->cpus.count, size);
}

static void dump_buffer_option(const struct trace_instance *instance, struct buffer *out)
{
	buffer_printf(out, "\t\t[Option BUFFER%s]\n", instance->extended ? ", extended" : "");
	buffer_printf(out, "%" PRIu64 " [offset]\n\"%s\" [name]\n\"%s\" [clock]\n",
		      instance->section_offset, instance->name, instance->clock);
	if (instance->is_text)
		return;
	buffer_printf(out, "%u [Page size, bytes]\n%zu [CPUs]:\n", instance->page_size,
		      instance->cpus.count);
	array_for_each(data, &instance->cpus)
		buffer_printf(out, "   %u %" PRIu64 "\t%" PRIu64 "\t[id, data offset and size]\n",
			      data->cpu, data->offset, data->size);
}

static void dump_instances(const struct trace_header *header, const struct dump_parts *parts,
			   struct buffer *out)
{
	array_for_each(instance, &header->instances) {
		if (parts->summary)
			dump_buffer_summary(instance, out);
		if (parts->clock)
			buffer_printf(out, "\t[Tracing clock%s%s]\n\t\t[%s]\n",
				      *instance->name ? " of " : "", instance->name,
				      instance->clock);
		if (parts->options || parts->flyrecord)
			dump_buffer_option(instance, out);
		for (size_t i = 0; parts->options && i < instance->options.all.count; i++)
			dump_option(header, &instance->options.all.items[i], true, out);
	}
}

static void dump_section_list(const struct trace_file *file, struct buffer *out)
{
	for (int id = 0; id < SECTION_COUNT; id++) {
		const struct section *section = &file->sections[id];

		if (section->offset)
			buffer_printf(out,
				      "\t[Section %2d, body @ %-12" PRIu64 "\t\"%s\", %" PRIu64
				      " bytes%s]\n",
				      section_option_id(id), section->offset, section_title(id),
				      section->size, section->compressed ? " compressed" : "");
	}
	array_for_each(offset, &file->option_sections)
		buffer_printf(out, "\t[Section %2d, body @ %-12" PRIu64 "\t\"options\"]\n",
			      OPTION_DONE, *offset + SECTION_HEADER_SIZE);
}

int dump_file(struct trace_file *file, const struct dump_parts *parts, struct buffer *out)
{
	const struct trace_header *header = &file->header;

	if (parts->summary)
		dump_initial_format(file, out);
	TRY(dump_kernel_sections(file, parts, out));
	if (parts->summary)
		buffer_printf(out, "\t%u [CPUs with tracing data]\n", header->cpu_count);
	for (size_t i = 0; parts->options && i < header->options.all.count; i++)
		dump_option(header, &header->options.all.items[i], false, out);
	dump_instances(header, parts, out);
	if (parts->sections)
		dump_section_list(file, out);
	return buffer_check(out);
}

static void validate_block(const struct block_reader *blocks)
{
	struct page_layout layout = instance_layout(blocks->file, blocks->instance);
	struct page_reader page;
	struct page_event event;

	for (size_t at = 0; at < blocks->block.size; at += layout.size) {
		int status = page_open(&page, blocks->block.data + at, &layout) < 0 ? -EBADMSG : 1;

		while (status > 0)
			status = page_next(&page, &event);
		if (status < 0)
			block_report_damage(blocks, at);
	}
}

int dump_validate(struct trace_file *file)
{
	CLEANUP(codec_state_free) struct codec_state codec = {};
	AUTO_BUFFER unused = {};

	TRY(dump_kernel_sections(file, &(struct dump_parts){ .summary = true }, &unused));
	for (int id = SECTION_V6_COUNT; id < SECTION_COUNT; id++)
		trace_file_body(file, id);
	array_for_each(instance, &file->header.instances) {
		array_for_each(data, &instance->cpus) {
			CLEANUP(block_reader_free) struct block_reader blocks;

			block_reader_init(&blocks, file, instance, data, &codec);
			while (block_next(&blocks)) {
				if (!instance->is_text)
					validate_block(&blocks);
			}
		}
	}
	return 0;
}
