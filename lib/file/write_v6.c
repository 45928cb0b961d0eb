// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/sink.h"
#include "file/tail.h"

static int add_options(struct sink *sink)
{
	const struct trace_header *header = &sink->header;

	buffer_add_string(&sink->pending, LABEL_OPTIONS);
	options_encode(&sink->pending, &header->options);
	for (size_t i = 1; i < header->instances.count; i++) {
		const struct trace_instance *instance = &header->instances.items[i];
		AUTO_BUFFER data = { .big_endian = header->big_endian };

		buffer_add_uint(&data, instance->section_offset, 8);
		buffer_add_string(&data, instance->name);
		TRY(sink_add_carrier(sink, OPTION_BUFFER, &data, instance));
	}
	buffer_add_uint(&sink->pending, OPTION_DONE, 2);
	return 0;
}

static void add_cpu_table(struct sink *sink, const struct trace_instance *instance)
{
	struct buffer *out = &sink->pending;
	size_t index = 0;

	buffer_add_string(out, instance->is_text ? LABEL_LATENCY : LABEL_FLYRECORD);
	if (instance->is_text)
		return;
	for (uint32_t cpu = 0; cpu < sink->header.cpu_count; cpu++) {
		struct cpu_data data = { .offset = instance->section_offset };

		if (index < instance->cpus.count && instance->cpus.items[index].cpu == cpu)
			data = instance->cpus.items[index++];
		buffer_add_uint(out, data.offset, 8);
		buffer_add_uint(out, data.size, 8);
	}
	if (options_find(&sink->header.options, OPTION_TRACECLOCK)) {
		buffer_add_uint(out, strlen(instance->clock) + 2, 8);
		buffer_printf(out, "[%s]", instance->clock);
	}
}

/* The top instance has no BUFFER option, so its tail goes where stock readers never look. */
static int add_instance_header(struct sink *sink, const struct trace_instance *instance)
{
	AUTO_BUFFER tail = { .big_endian = sink->header.big_endian };

	add_cpu_table(sink, instance);
	if (*instance->name || instance->is_text)
		return 0;
	TRY(tail_encode(&tail, &sink->header, instance, sink->section_checksums));
	buffer_add(&sink->pending, tail.data, tail.size);
	return 0;
}

int sink_write_v6(struct sink *sink)
{
	for (int id = 0; id < SECTION_COUNT; id++) {
		struct span body;

		TRY(sink_get_section(sink, id, &body));
		buffer_add(&sink->pending, body.data, body.size);
		TRY(sink_flush(sink));
	}
	buffer_add_uint(&sink->pending, sink->header.cpu_count, 4);
	uint64_t options_offset = sink->at + sink->pending.size;

	/* All but the data is written twice: first to take its room, then with the offsets filled
	 * in. */
	TRY(add_options(sink));
	TRY(sink_flush(sink));
	array_for_each(instance, &sink->header.instances) {
		instance->section_offset = sink->at;
		TRY(add_instance_header(sink, instance));
		TRY(sink_write_data(sink, instance));
	}
	array_for_each(instance, &sink->header.instances) {
		TRY(add_instance_header(sink, instance));
		TRY(sink_patch(sink, instance->section_offset));
	}
	TRY(add_options(sink));
	return sink_patch(sink, options_offset);
}
