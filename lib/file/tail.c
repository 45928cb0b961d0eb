// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/tail.h"

#include "base/cursor.h"
#include "base/log.h"

#define TAIL_MAGIC "ticktail"
#define MAGIC_SIZE (sizeof(TAIL_MAGIC) - 1)
#define CRC_SIZE 4
/* trace-cmd dump takes what follows the standard fields for the next option, so a tail is one. */
#define WRAPPER_SIZE 6
#define FRAME_SIZE (WRAPPER_SIZE + MAGIC_SIZE + 2 + CRC_SIZE)

static uint32_t checksum_number(uint32_t so_far, uint64_t value, size_t size)
{
	uint8_t bytes[sizeof(value)];

	store_uint(bytes, value, size, false);
	return checksum(so_far, (struct span){ bytes, size });
}

/* Covers only the first options, because trace-cmd attach appends to a finished file. */
static uint32_t header_checksum(const struct trace_header *header, size_t option_count)
{
	uint32_t sum = checksum_number(0, header->long_size, 1);

	sum = checksum_number(sum, header->page_size, 4);
	sum = checksum_number(sum, header->cpu_count, 4);
	sum = checksum_number(sum, header->instances.count, 4);
	array_for_each(instance, &header->instances) {
		array_for_each(data, &instance->cpus) {
			if (data->size)
				sum = checksum_number(checksum_number(sum, data->offset, 8),
						      data->size, 8);
		}
	}
	for (size_t i = 0; i < MIN(option_count, header->options.all.count); i++) {
		const struct trace_option *option = &header->options.all.items[i];

		sum = checksum(checksum_number(sum, option->id, 2), option_span(option));
	}
	return sum;
}

static void encode_metadata_checksums(struct buffer *data, const struct trace_header *header,
				      const uint32_t section_checksums[SECTION_COUNT])
{
	buffer_add_uint(data, header->options.all.count, 4);
	buffer_add_uint(data, header_checksum(header, header->options.all.count), 4);
	for (int id = 0; id < SECTION_COUNT; id++)
		buffer_add_uint(data, section_checksums[id], 4);
}

static void encode_data_checksums(struct buffer *data, const struct trace_instance *instance)
{
	buffer_add_uint(data, instance->cpus.count, 4);
	array_for_each(cpu, &instance->cpus) {
		buffer_add_uint(data, cpu->cpu, 4);
		buffer_add_uint(data, cpu->checksums, 8);
	}
}

void tail_wrap(struct buffer *option, struct span nested)
{
	buffer_add_uint(option, OPTION_TAIL, 2);
	buffer_add_uint(option, FRAME_SIZE - WRAPPER_SIZE + nested.size, 4);
	buffer_add_text(option, TAIL_MAGIC);
	buffer_add_uint(option, TAIL_VERSION, 2);
	buffer_add(option, nested.data, nested.size);
	buffer_add_uint(option, checksum(0, buffer_span(option)), CRC_SIZE);
}

int tail_encode(struct buffer *option, const struct trace_header *header,
		const struct trace_instance *instance,
		const uint32_t section_checksums[SECTION_COUNT])
{
	AUTO_BUFFER nested = { .big_endian = header->big_endian };
	AUTO_BUFFER data = { .big_endian = header->big_endian };

	options_encode(&nested, &instance->options);
	if (!*instance->name) {
		encode_metadata_checksums(&data, header, section_checksums);
		option_encode(&nested, OPTION_METADATA_CHECKSUMS, buffer_span(&data));
	}
	if (header->codec == CODEC_NONE && !instance->is_text) {
		data.size = 0;
		encode_data_checksums(&data, instance);
		option_encode(&nested, OPTION_DATA_CHECKSUMS, buffer_span(&data));
	}
	tail_wrap(option, buffer_span(&nested));
	TRY(buffer_check(&data));
	TRY(buffer_check(&nested));
	if (option->size > OPTION_SIZE_LIMIT)
		return fail(EFBIG, "the metadata of instance %s is past the limit of %u bytes",
			    instance_label(instance), OPTION_SIZE_LIMIT);
	return buffer_check(option);
}

/* A magic number with one wrong byte is a damaged tail, not somebody else's data. */
static bool looks_like_tail(struct span rest)
{
	unsigned wrong = 0;

	for (size_t i = 0; i < MAGIC_SIZE; i++)
		wrong += WRAPPER_SIZE + i >= rest.size ||
			 rest.data[WRAPPER_SIZE + i] != (uint8_t)TAIL_MAGIC[i];
	return wrong <= 1;
}

uint64_t tail_size(struct span start, bool big_endian)
{
	return looks_like_tail(start)
		       ? WRAPPER_SIZE + (uint64_t)load_u32(start.data + 2, big_endian)
		       : 0;
}

static int decode_nested_options(struct trace_instance *instance, struct cursor *cursor)
{
	while (cursor_left(cursor)) {
		uint16_t id = cursor_uint(cursor, 2);
		struct span data = cursor_span(cursor, cursor_uint(cursor, 4));

		if (cursor->overrun)
			return fail(EBADMSG, "a nested option runs past the end of its tail");
		if (instance->options.all.count == OPTION_COUNT_LIMIT)
			return fail(EBADMSG, "there are more nested options than the limit of %u",
				    OPTION_COUNT_LIMIT);
		TRY(options_add(&instance->options, id, data));
	}
	return 0;
}

int tail_decode(struct trace_instance *instance, struct span option, size_t standard_size,
		bool big_endian)
{
	struct span rest = { option.data + standard_size, option.size - standard_size };

	if (!looks_like_tail(rest))
		return 0;
	struct span covered = { option.data, option.size - CRC_SIZE };

	if (rest.size < FRAME_SIZE ||
	    checksum(0, covered) != load_u32(covered.data + covered.size, big_endian))
		return fail(EBADMSG, "the description of instance %s fails its checksum",
			    instance_label(instance));
	struct cursor cursor = cursor_over(covered, big_endian);

	cursor.at = standard_size + WRAPPER_SIZE + MAGIC_SIZE;
	unsigned version = cursor_uint(&cursor, 2);

	if (version != TAIL_VERSION) {
		log_warning(
			"instance %s has version %u of our extension, which needs a newer ticktrace: its calibration is not used",
			instance_label(instance), version);
		return 0;
	}
	instance->extended = true;
	return decode_nested_options(instance, &cursor);
}

static void apply_metadata_checksums(struct trace_file *file, const struct trace_option *option)
{
	struct cursor cursor = cursor_over(option_span(option), file->header.big_endian);
	uint32_t option_count = cursor_uint(&cursor, 4), expected = cursor_uint(&cursor, 4);

	if (header_checksum(&file->header, option_count) != expected)
		trace_file_damage(file, 0, "the file's header or options fail their checksum");
	for (int id = 0; id < SECTION_COUNT; id++) {
		file->sections[id].checksum = cursor_uint(&cursor, 4);
		file->sections[id].has_checksum = !cursor.overrun;
	}
}

static void apply_data_checksums(struct trace_instance *instance, struct cursor cursor)
{
	size_t index = 0;

	for (uint32_t left = cursor_count(&cursor, 12); left; left--) {
		uint32_t cpu = cursor_uint(&cursor, 4);
		uint64_t table = cursor_uint(&cursor, 8);

		while (index < instance->cpus.count && instance->cpus.items[index].cpu < cpu)
			index++;
		if (index < instance->cpus.count && instance->cpus.items[index].cpu == cpu)
			instance->cpus.items[index].checksums = table;
	}
}

void tails_apply_checksums(struct trace_file *file)
{
	const struct trace_instance *top = &file->header.instances.items[0];
	const struct trace_option *option = options_find(&top->options, OPTION_METADATA_CHECKSUMS);

	if (option)
		apply_metadata_checksums(file, option);
	array_for_each(instance, &file->header.instances) {
		/* We give a tail to every instance, and stock tools drop them all. */
		if (instance->extended != top->extended && !file->damage_count)
			trace_file_damage(file, 0, "the description of instance %s is missing",
					  instance_label(top->extended ? instance : top));
		option = options_find(&instance->options, OPTION_DATA_CHECKSUMS);
		if (option)
			apply_data_checksums(instance, cursor_over(option_span(option),
								   file->header.big_endian));
		options_remove(&instance->options, OPTION_DATA_CHECKSUMS);
		options_remove(&instance->options, OPTION_METADATA_CHECKSUMS);
	}
}
