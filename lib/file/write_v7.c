// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/sink.h"

/* The ids of the sections that we write, in the order in which the strings section names them. */
static const uint16_t described[] = {
	OPTION_DONE,	    OPTION_BUFFER,	  OPTION_BUFFER_TEXT,	OPTION_STRINGS,
	OPTION_HEADER_INFO, OPTION_FTRACE_EVENTS, OPTION_EVENT_FORMATS, OPTION_KALLSYMS,
	OPTION_PRINTK,	    OPTION_CMDLINES,
};

static const char *description(uint16_t id)
{
	switch (id) {
	case OPTION_DONE:
		return "options";
	case OPTION_BUFFER:
		return "buffer flyrecord";
	case OPTION_BUFFER_TEXT:
		return "buffer latency";
	case OPTION_STRINGS:
		return "strings";
	default:
		return section_title(id - OPTION_HEADER_INFO);
	}
}

static void add_section_header(struct sink *sink, uint16_t id, bool compressed, uint64_t size)
{
	uint32_t string_offset = 0;

	for (size_t i = 0; described[i] != id; i++)
		string_offset += strlen(description(described[i])) + 1;
	buffer_add_uint(&sink->pending, id, 2);
	buffer_add_uint(&sink->pending, compressed ? SECTION_COMPRESSED : 0, 2);
	buffer_add_uint(&sink->pending, string_offset, 4);
	buffer_add_uint(&sink->pending, size, 8);
}

/* Fills in the size of the section that is all that is pending. */
static int close_pending_section(struct sink *sink)
{
	struct buffer *pending = &sink->pending;

	TRY(buffer_check(pending));
	store_u64(pending->data + 8, pending->size - SECTION_HEADER_SIZE, pending->big_endian);
	return 0;
}

static int write_section(struct sink *sink, uint16_t id, struct span body, bool compressed)
{
	add_section_header(sink, id, compressed, 0);
	if (compressed)
		TRY(sink_add_compressed(sink, body));
	else
		buffer_add(&sink->pending, body.data, body.size);
	TRY(close_pending_section(sink));
	return sink_flush(sink);
}

static int write_kernel_sections(struct sink *sink)
{
	AUTO_BUFFER strings = {};

	for (size_t i = 0; i < ARRAY_SIZE(described); i++)
		buffer_add_string(&strings, description(described[i]));
	TRY(buffer_check(&strings));
	TRY(write_section(sink, OPTION_STRINGS, buffer_span(&strings), false));
	for (int id = 0; id < SECTION_COUNT; id++) {
		struct span body;

		sink->section_offsets[id] = sink->at;
		TRY(sink_get_section(sink, id, &body));
		TRY(write_section(sink, section_option_id(id), body,
				  sink->header.codec != CODEC_NONE));
	}
	return 0;
}

static uint16_t buffer_id(const struct trace_instance *instance)
{
	return instance->is_text ? OPTION_BUFFER_TEXT : OPTION_BUFFER;
}

static int add_buffer_option(struct sink *sink, const struct trace_instance *instance)
{
	AUTO_BUFFER data = { .big_endian = sink->header.big_endian };

	buffer_add_uint(&data, instance->section_offset, 8);
	buffer_add_string(&data, instance->name);
	buffer_add_string(&data, instance->clock);
	if (!instance->is_text) {
		buffer_add_uint(&data, instance->page_size, 4);
		buffer_add_uint(&data, instance->cpus.count, 4);
		array_for_each(cpu, &instance->cpus) {
			buffer_add_uint(&data, cpu->cpu, 4);
			buffer_add_uint(&data, cpu->offset, 8);
			buffer_add_uint(&data, cpu->size, 8);
		}
	}
	return sink_add_carrier(sink, buffer_id(instance), &data, instance);
}

static void add_number_option(struct sink *sink, uint16_t id, uint64_t value, size_t size)
{
	uint8_t bytes[sizeof(value)];

	store_uint(bytes, value, size, sink->header.big_endian);
	option_encode(&sink->pending, id, (struct span){ bytes, size });
}

static int add_options_section(struct sink *sink)
{
	add_section_header(sink, OPTION_DONE, false, 0);
	for (int id = 0; id < SECTION_COUNT; id++)
		add_number_option(sink, section_option_id(id), sink->section_offsets[id], 8);
	add_number_option(sink, OPTION_CPUCOUNT, sink->header.cpu_count, 4);
	options_encode(&sink->pending, &sink->header.options);
	array_for_each(instance, &sink->header.instances)
		TRY(add_buffer_option(sink, instance));
	add_number_option(sink, OPTION_DONE, 0, 8);
	return close_pending_section(sink);
}

static int write_instance(struct sink *sink, struct trace_instance *instance)
{
	bool compressed = sink->header.codec != CODEC_NONE;

	instance->section_offset = sink->at;
	sink->at += SECTION_HEADER_SIZE;
	TRY(sink_write_data(sink, instance));
	add_section_header(sink, buffer_id(instance), compressed,
			   sink->at - instance->section_offset - SECTION_HEADER_SIZE);
	return sink_patch(sink, instance->section_offset);
}

int sink_write_v7(struct sink *sink)
{
	buffer_add_string(&sink->pending, codec_name(sink->header.codec));
	buffer_add_string(&sink->pending, codec_version(sink->header.codec));
	TRY(sink_flush(sink));
	uint64_t link_offset = sink->at;

	sink->at += 8;
	TRY(write_kernel_sections(sink));
	uint64_t options_offset = sink->at;

	/*
	 * The options go before the data, so that a truncated file still says what is in it. They
	 * are written twice: first to take their room, then with the offsets filled in.
	 */
	TRY(add_options_section(sink));
	TRY(sink_flush(sink));
	array_for_each(instance, &sink->header.instances)
		TRY(write_instance(sink, instance));
	TRY(add_options_section(sink));
	TRY(sink_patch(sink, options_offset));
	buffer_add_uint(&sink->pending, options_offset, 8);
	return sink_patch(sink, link_offset);
}
