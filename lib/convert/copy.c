// SPDX-License-Identifier: LGPL-2.1-or-later
#include "convert/copy.h"

static void start_cpu(struct page_copy *copy, const struct trace_instance *instance, uint32_t cpu)
{
	const struct cpu_data *data = instance->cpus.items;

	while (data->cpu != cpu)
		data++;
	block_reader_init(&copy->reader, copy->file, instance, data, &copy->codec);
	copy->reading = true;
	copy->taken = 0;
}

static void finish_cpu(struct page_copy *copy)
{
	if (copy->reading)
		block_reader_free(&copy->reader);
	copy->reading = false;
}

static int walk_page(const uint8_t *page, const struct page_layout *layout)
{
	struct page_reader reader;
	struct page_event event;
	int found;

	TRY(page_open(&reader, page, layout));
	do
		found = page_next(&reader, &event);
	while (found > 0);
	return found;
}

/* The copy gets fresh checksums, so this is the last chance to say that a page came damaged. */
static void check_pages(const struct block_reader *reader)
{
	struct page_layout layout = instance_layout(reader->file, reader->instance);

	for (size_t at = 0; at + layout.size <= reader->block.size; at += layout.size) {
		if (walk_page(reader->block.data + at, &layout) < 0)
			trace_file_damage(reader->file, reader->block_offset, "%s, CPU %u: %s",
					  instance_label(reader->instance), reader->data->cpu,
					  error_message());
	}
}

ssize_t page_copy_read(void *context, size_t instance, uint32_t cpu, void *into, size_t size)
{
	struct page_copy *copy = context;
	struct block_reader *reader = &copy->reader;

	if (!copy->reading)
		start_cpu(copy, &copy->file->header.instances.items[instance], cpu);
	while (copy->taken == reader->block.size) {
		if (!block_next(reader)) {
			finish_cpu(copy);
			return 0;
		}
		copy->taken = 0;
		if (!reader->instance->is_text)
			check_pages(reader);
	}
	size = MIN(size, reader->block.size - copy->taken);
	memcpy(into, reader->block.data + copy->taken, size);
	copy->taken += size;
	return (ssize_t)size;
}

void page_copy_free(struct page_copy *copy)
{
	finish_cpu(copy);
	codec_state_free(&copy->codec);
}
