// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/blocks.h"

#include "file/dat.h"

#define CHUNK_COUNT_SIZE 4
#define CRC_SIZE 4

struct chunk_header {
	uint32_t packed_size, size;
};

void block_reader_init(struct block_reader *reader, struct trace_file *file,
		       const struct trace_instance *instance, const struct cpu_data *data,
		       struct codec_state *codec)
{
	*reader = (struct block_reader){ .file = file,
					 .instance = instance,
					 .data = data,
					 .codec = codec,
					 .at = data->offset,
					 .finished = !data->size };
}

void block_reader_free(struct block_reader *reader)
{
	buffer_free(&reader->block);
}

static uint64_t data_end(const struct block_reader *reader)
{
	return reader->data->offset + reader->data->size;
}

void block_report_damage(const struct block_reader *reader, size_t at)
{
	uint64_t offset = reader->block_offset + (reader->instance->compressed ? 0 : at);

	trace_file_damage(reader->file, MIN(offset, reader->file->size),
			  "CPU %u of instance %s: %s", reader->data->cpu,
			  instance_label(reader->instance), error_message());
}

static int truncated(const struct block_reader *reader)
{
	return fail(EBADMSG, "the file is truncated: it ends at offset %" PRIu64,
		    reader->file->size);
}

static int read_exactly(const struct block_reader *reader, void *into, size_t size, uint64_t offset)
{
	if (offset > reader->file->size)
		return truncated(reader);
	ssize_t got = trace_file_read(reader->file, into, size, offset);

	return got < 0 ? (int)got : (size_t)got < size ? truncated(reader) : 0;
}

static size_t whole_pages(const struct block_reader *reader, size_t size)
{
	return reader->instance->is_text ? size : size - size % reader->instance->page_size;
}

static int verify_block(struct block_reader *reader)
{
	uint64_t index = reader->block_position / block_size_for(reader->instance->page_size);
	uint8_t stored[CRC_SIZE];

	if (!reader->data->checksums)
		return 0;
	/* Data whose checksums were cut off is still worth reading. */
	if (read_exactly(reader, stored, CRC_SIZE, reader->data->checksums + index * CRC_SIZE) < 0)
		return reader->at < data_end(reader) ? 0 : error_code();
	if (checksum(0, buffer_span(&reader->block)) ==
	    load_u32(stored, reader->file->header.big_endian))
		return 0;
	error_set(EBADMSG, "%zu bytes fail their checksum, and are left out", reader->block.size);
	reader->block.size = 0;
	return -EBADMSG;
}

/* These two may fail and still leave intact pages in the block. */
static int read_plain_block(struct block_reader *reader)
{
	size_t size =
		MIN(block_size_for(reader->instance->page_size), data_end(reader) - reader->at);
	size_t present = MIN(size, reader->file->size - MIN(reader->at, reader->file->size));

	reader->finished = true;
	if (!buffer_reserve(&reader->block, present))
		return -ENOMEM;
	TRY(read_exactly(reader, reader->block.data, present, reader->at));
	reader->block.size = whole_pages(reader, present);
	if (present < size)
		return truncated(reader);
	if (reader->block.size < size)
		return fail(EBADMSG, "its data ends in the middle of a page");
	reader->at += size;
	reader->position += size;
	reader->finished = reader->at == data_end(reader);
	return verify_block(reader);
}

static int read_chunk_count(struct block_reader *reader)
{
	uint8_t count[CHUNK_COUNT_SIZE];

	if (reader->started)
		return 0;
	TRY(read_exactly(reader, count, sizeof(count), reader->at));
	reader->chunks_left = load_u32(count, reader->file->header.big_endian);
	reader->at += sizeof(count);
	reader->started = true;
	return 0;
}

/* Moves past the next chunk, whose compressed bytes then end at ->at. */
static int pass_chunk(struct block_reader *reader, struct chunk_header *chunk)
{
	size_t limit = chunk_size_limit(reader->instance->page_size);
	uint8_t bytes[CHUNK_HEADER_SIZE];

	TRY(read_exactly(reader, bytes, sizeof(bytes), reader->at));
	chunk->packed_size = load_u32(bytes, reader->file->header.big_endian);
	chunk->size = load_u32(bytes + 4, reader->file->header.big_endian);
	uint64_t end = reader->at + sizeof(bytes) + chunk->packed_size;

	if (chunk->size > limit || chunk->packed_size > 2 * limit)
		return fail(EBADMSG, "a chunk is larger than the limit of %zu bytes", limit);
	if (end > data_end(reader) + STATED_SIZE_SLACK)
		return fail(EBADMSG, "a chunk runs past the end of its data");
	if (end > reader->file->size)
		return truncated(reader);
	reader->at = end;
	reader->position += chunk->size;
	reader->chunks_left--;
	return 0;
}

static int read_chunk(struct block_reader *reader)
{
	struct buffer *packed = &reader->codec->packed;
	struct chunk_header chunk;

	reader->finished = true;
	TRY(read_chunk_count(reader));
	if (!reader->chunks_left)
		return reader->at < data_end(reader)
			       ? fail(EBADMSG, "it has more data than its chunks account for")
			       : 0;
	reader->block_offset = reader->at;
	TRY(pass_chunk(reader, &chunk));
	if (!buffer_reserve(packed, chunk.packed_size) ||
	    !buffer_reserve(&reader->block, chunk.size))
		return -ENOMEM;
	TRY(read_exactly(reader, packed->data, chunk.packed_size, reader->at - chunk.packed_size));
	reader->finished = false;
	if (codec_decompress(reader->codec, reader->file->header.codec,
			     (struct span){ packed->data, chunk.packed_size }, reader->block.data,
			     chunk.size) < 0)
		return fail_within("a chunk of %u bytes is left out", chunk.size);
	reader->block.size = whole_pages(reader, chunk.size);
	return reader->block.size < chunk.size
		       ? fail(EBADMSG, "a chunk ends in the middle of a page")
		       : 0;
}

static int read_block(struct block_reader *reader)
{
	reader->block.size = 0;
	reader->block_offset = reader->at;
	reader->block_position = reader->position;
	return reader->instance->compressed ? read_chunk(reader) : read_plain_block(reader);
}

bool block_next(struct block_reader *reader)
{
	reader->block.size = 0;
	while (!reader->finished && !reader->block.size) {
		if (read_block(reader) < 0)
			block_report_damage(reader, 0);
	}
	return reader->block.size;
}

void block_unread(struct block_reader *reader)
{
	reader->at = reader->block_offset;
	reader->position = reader->block_position;
	reader->chunks_left += reader->instance->compressed;
	reader->finished = false;
	buffer_free(&reader->block);
}

/*
 * Passes over up to @count blocks without reading them, and returns how many. It stops at damage.
 */
static uint64_t skip_blocks(struct block_reader *reader, uint64_t count)
{
	struct chunk_header chunk;
	uint64_t skipped = 0;

	if (!reader->instance->compressed) {
		size_t size = block_size_for(reader->instance->page_size);

		skipped = MIN(count, (data_end(reader) - 1 - reader->at) / size);
		reader->at += skipped * size;
		reader->position += skipped * size;
	} else if (read_chunk_count(reader) == 0) {
		while (skipped < count && reader->chunks_left > 1 &&
		       pass_chunk(reader, &chunk) == 0)
			skipped++;
	}
	return skipped;
}

void block_seek(struct block_reader *reader, bool (*is_early)(const uint8_t *page, void *context),
		void *context)
{
	struct block_reader probe = *reader;
	uint64_t ahead = reader->finished ? 0 : skip_blocks(&probe, UINT64_MAX);

	while (ahead) {
		struct block_reader middle = *reader;
		uint64_t step = (ahead + 1) / 2;

		skip_blocks(&middle, step);
		probe = middle;
		if (read_block(&probe) == 0 && probe.block.size &&
		    is_early(probe.block.data, context)) {
			*reader = middle;
			ahead -= step;
		} else {
			ahead = step - 1;
		}
		reader->block = probe.block;
	}
	reader->block.size = 0;
}
