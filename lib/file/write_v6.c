// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/tail.h"
#include "file/write_state.h"

static int add_options(struct write_state *state)
{
	const struct trace_header *header = &state->header;

	buffer_add_string(&state->pending, LABEL_OPTIONS);
	options_encode(&state->pending, &header->options);
	for (size_t i = 1; i < header->instances.count; i++) {
		const struct trace_instance *instance = &header->instances.items[i];
		AUTO_BUFFER data = { .big_endian = header->big_endian };

		buffer_add_uint(&data, instance->section_offset, 8);
		buffer_add_string(&data, instance->name);
		TRY(write_state_add_carrier(state, OPTION_BUFFER, &data, instance));
	}
	buffer_add_uint(&state->pending, OPTION_DONE, 2);
	return 0;
}

static void add_cpu_table(struct write_state *state, const struct trace_instance *instance)
{
	struct buffer *out = &state->pending;
	size_t index = 0;

	buffer_add_string(out, instance->is_text ? LABEL_LATENCY : LABEL_FLYRECORD);
	if (instance->is_text)
		return;
	for (uint32_t cpu = 0; cpu < state->header.cpu_count; cpu++) {
		struct cpu_data data = { .offset = instance->section_offset };

		if (index < instance->cpus.count && instance->cpus.items[index].cpu == cpu)
			data = instance->cpus.items[index++];
		buffer_add_uint(out, data.offset, 8);
		buffer_add_uint(out, data.size, 8);
	}
	if (options_find(&state->header.options, OPTION_TRACECLOCK)) {
		buffer_add_uint(out, strlen(instance->clock) + 2, 8);
		buffer_printf(out, "[%s]", instance->clock);
	}
}

/* The top instance has no BUFFER option, so its tail goes where stock readers never look. */
static int add_instance_header(struct write_state *state, const struct trace_instance *instance)
{
	AUTO_BUFFER tail = { .big_endian = state->header.big_endian };

	add_cpu_table(state, instance);
	if (*instance->name || instance->is_text)
		return 0;
	TRY(tail_encode(&tail, &state->header, instance, state->section_checksums));
	buffer_add(&state->pending, tail.data, tail.size);
	return 0;
}

int write_state_write_v6(struct write_state *state)
{
	for (int id = 0; id < SECTION_V6_COUNT; id++) {
		struct span body;

		TRY(write_state_get_section(state, id, &body));
		buffer_add(&state->pending, body.data, body.size);
		TRY(write_state_flush(state));
	}
	buffer_add_uint(&state->pending, state->header.cpu_count, 4);
	uint64_t options_offset = state->at + state->pending.size;

	/*
	 * All but the data is written twice: first to take its room, then with the offsets filled
	 * in.
	 */
	TRY(add_options(state));
	TRY(write_state_flush(state));
	array_for_each(instance, &state->header.instances) {
		instance->section_offset = state->at;
		TRY(add_instance_header(state, instance));
		TRY(write_state_write_data(state, instance));
	}
	array_for_each(instance, &state->header.instances) {
		TRY(add_instance_header(state, instance));
		TRY(write_state_patch(state, instance->section_offset));
	}
	TRY(add_options(state));
	return write_state_patch(state, options_offset);
}
