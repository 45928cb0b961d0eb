// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/sink.h"

#include "file/blocks.h"
#include "file/tail.h"

static int write_at(struct sink *sink, struct span bytes, uint64_t offset)
{
	for (size_t done = 0; done < bytes.size;) {
		ssize_t wrote = TEMP_FAILURE_RETRY(pwrite(
			sink->fd, bytes.data + done, bytes.size - done, (off_t)(offset + done)));

		if (wrote < 0)
			return fail_errno("cannot write %s", sink->what);
		done += wrote;
	}
	return 0;
}

int sink_patch(struct sink *sink, uint64_t offset)
{
	TRY(buffer_check(&sink->pending));
	TRY(write_at(sink, buffer_span(&sink->pending), offset));
	sink->pending.size = 0;
	return 0;
}

int sink_flush(struct sink *sink)
{
	uint64_t offset = sink->at;

	sink->at += sink->pending.size;
	return sink_patch(sink, offset);
}

int sink_add_compressed(struct sink *sink, struct span plain)
{
	struct buffer *pending = &sink->pending;
	size_t start = pending->size;

	buffer_add_uint(pending, 0, 4);
	buffer_add_uint(pending, plain.size, 4);
	TRY(buffer_check(pending));
	TRY(codec_compress(&sink->codec, sink->header.codec, plain, pending));
	store_u32(pending->data + start, pending->size - start - CHUNK_HEADER_SIZE,
		  pending->big_endian);
	return 0;
}

int sink_get_section(struct sink *sink, enum section_id id, struct span *body)
{
	static const uint8_t nothing[8];

	*body = (struct span){};
	TRY(sink->source->section(sink->source->context, id, body));
	if (body->size > SECTION_SIZE_LIMIT)
		return fail(EFBIG, "the %s section is past the limit of %u bytes",
			    section_title(id), SECTION_SIZE_LIMIT);
	if (!body->size)
		*body = (struct span){ nothing, section_prefix_size(id) };
	sink->section_checksums[id] = checksum(0, *body);
	return 0;
}

int sink_add_carrier(struct sink *sink, uint16_t id, struct buffer *data,
		     const struct trace_instance *instance)
{
	TRY(tail_encode(data, &sink->header, instance, sink->section_checksums));

	option_encode(&sink->pending, id, buffer_span(data));
	return 0;
}

/* Every block but a CPU's last is full, so that a reader can find each one's checksum. */
static int fill_block(struct sink *sink, const struct trace_instance *instance, uint32_t cpu,
		      struct buffer *block, bool *ended)
{
	size_t size = block_size_for(instance->page_size),
	       index = instance - sink->header.instances.items;

	block->size = 0;
	if (!buffer_reserve(block, size))
		return -ENOMEM;
	while (block->size < size && !*ended) {
		ssize_t got = sink->source->read(sink->source->context, index, cpu,
						 block->data + block->size, size - block->size);

		if (got < 0)
			return (int)got;
		block->size += got;
		*ended = !got;
	}
	if (!instance->is_text && block->size % instance->page_size)
		return fail(EINVAL, "the data of CPU %u of instance %s is not whole pages", cpu,
			    instance_label(instance));
	return 0;
}

static void begin_data(struct sink *sink, const struct trace_instance *instance,
		       struct cpu_data *data)
{
	if (!instance->is_text)
		sink->at = roundup(sink->at, instance->page_size);
	data->offset = sink->at;
	if (sink->header.codec != CODEC_NONE)
		buffer_add_uint(&sink->pending, 0, 4);
}

static int write_block(struct sink *sink, struct span block, struct buffer *checksums)
{
	if (sink->header.codec != CODEC_NONE) {
		TRY(sink_add_compressed(sink, block));
		return sink_flush(sink);
	}
	buffer_add_uint(checksums, checksum(0, block), 4);
	TRY(write_at(sink, block, sink->at));
	sink->at += block.size;
	return 0;
}

static int write_cpu(struct sink *sink, const struct trace_instance *instance,
		     struct cpu_data *data, struct buffer *checksums)
{
	AUTO_BUFFER block = {};
	uint32_t count = 0;

	*data = (struct cpu_data){ .cpu = data->cpu,
				   .offset = sink->at,
				   .checksums = checksums->size };
	for (bool ended = false; !ended; count++) {
		TRY(fill_block(sink, instance, data->cpu, &block, &ended));
		if (!block.size)
			break;
		if (!count)
			begin_data(sink, instance, data);
		TRY(write_block(sink, buffer_span(&block), checksums));
	}
	data->size = sink->at - data->offset;
	if (count && sink->header.codec != CODEC_NONE)
		buffer_add_uint(&sink->pending, count, 4);
	return sink_patch(sink, data->offset);
}

int sink_write_data(struct sink *sink, struct trace_instance *instance)
{
	AUTO_BUFFER checksums = { .big_endian = sink->header.big_endian };

	TRY(sink_flush(sink));
	array_for_each(data, &instance->cpus)
		TRY(write_cpu(sink, instance, data, &checksums));
	TRY(buffer_check(&checksums));
	/* Readers take text to run to the end of its section, so no table can follow it. */
	if (instance->is_text)
		return 0;
	array_for_each(data, &instance->cpus)
		data->checksums += sink->at;
	buffer_add(&sink->pending, checksums.data, checksums.size);
	return sink_flush(sink);
}
