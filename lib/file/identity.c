// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/identity.h"

#include "base/span.h"

#define SAMPLE_SIZE 4096

const char *header_boot_id(const struct trace_header *header)
{
	array_for_each(instance, &header->instances) {
		const struct trace_option *option =
			options_find(&instance->options, OPTION_BOOT_ID);

		if (option)
			return (const char *)option->data;
	}
	return NULL;
}

uint64_t header_trace_id(const struct trace_header *header)
{
	const struct trace_option *id = options_find(&header->options, OPTION_TRACEID);

	return id && id->size >= sizeof(uint64_t) ? load_u64(id->data, header->big_endian) : 0;
}

struct span header_host_name(const struct trace_header *header)
{
	const struct trace_option *uname = options_find(&header->options, OPTION_UNAME);
	struct span words = span_of_string(uname ? (const char *)uname->data : "");

	span_split(&words, ' ');
	return span_split(&words, ' ');
}

static uint32_t add_sample(uint32_t sum, const struct trace_file *file, uint64_t offset)
{
	uint8_t sample[SAMPLE_SIZE];
	ssize_t got = trace_file_read(file, sample, sizeof(sample), offset);

	/* What cannot be read is reported when the events are. */
	return checksum(sum, (struct span){ .data = sample, .size = MAX(got, 0) });
}

int header_need_trace_id(struct trace_header *header, const struct trace_file *origin)
{
	AUTO_BUFFER id = { .big_endian = header->big_endian };

	if (header_trace_id(header))
		return 0;
	/* The names of tasks and the times of the first events tell traces apart. */
	uint32_t sum = add_sample(0, origin, origin->sections[SECTION_CMDLINES].offset);

	array_for_each(instance, &origin->header.instances) {
		array_for_each(data, &instance->cpus)
			sum = data->size ? add_sample(sum, origin, data->offset) : sum;
	}
	buffer_add_uint(&id, (uint64_t)sum << 32 | (uint32_t)origin->size | 1, sizeof(uint64_t));
	options_remove(&header->options, OPTION_TRACEID);
	return options_add_buffer(&header->options, OPTION_TRACEID, &id);
}
