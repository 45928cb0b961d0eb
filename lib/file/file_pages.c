// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/file_pages.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/brief_wait.h"
#include "file/blocks.h"

#define SLOT_COUNT (READ_AHEAD_BLOCKS + 1)

/* A queue of blocks, which other threads may read and decompress ahead of the one in use. */
struct file_pages {
	struct page_source source;
	size_t next_page; /* its offset in the current block */
	/* Each is the reader as it stood after one block. A slot takes memory once it is used. */
	struct block_reader slots[SLOT_COUNT];
	atomic_size_t current, latest; /* these only grow */
	atomic_bool exhausted, released;
	struct codec_state *codec;
	pthread_mutex_t reading;
};

static struct block_reader *current_block(struct file_pages *pages)
{
	return &pages->slots[pages->current % SLOT_COUNT];
}

static void read_into(struct file_pages *pages, struct block_reader *slot,
		      struct codec_state *codec)
{
	slot->codec = codec;
	pages->exhausted = !block_next(slot);
}

static bool next_block(struct file_pages *pages)
{
	bool is_ready = pages->latest > pages->current;

	if (!is_ready) {
		lock_after_brief_wait(&pages->reading);
		is_ready = pages->latest > pages->current;
		/* In place, so that a reader without help needs one block's memory. */
		if (!is_ready)
			read_into(pages, current_block(pages), pages->codec);
		pthread_mutex_unlock(&pages->reading);
	}
	pages->current += is_ready;
	return current_block(pages)->block.size;
}

static void free_blocks(struct file_pages *pages)
{
	pthread_mutex_lock(&pages->reading);
	for (size_t i = 0; i < SLOT_COUNT; i++)
		block_reader_free(&pages->slots[i]);
	pthread_mutex_unlock(&pages->reading);
}

static const uint8_t *next_page(struct page_source *source)
{
	struct file_pages *pages = (struct file_pages *)source;

	if (unlikely(pages->released)) {
		next_block(pages);
		pages->released = false;
	}
	if (pages->next_page >= current_block(pages)->block.size) {
		pages->next_page = 0;
		if (!next_block(pages)) {
			free_blocks(pages);
			return NULL;
		}
	}
	const struct block_reader *reader = current_block(pages);
	const uint8_t *page = reader->block.data + pages->next_page;

	pages->next_page += reader->instance->page_size;
	return page;
}

static void reject_page(struct page_source *source)
{
	struct file_pages *pages = (struct file_pages *)source;
	const struct block_reader *reader = current_block(pages);

	block_report_damage(reader, pages->next_page - reader->instance->page_size);
}

static void close_pages(struct page_source *source)
{
	free_blocks((struct file_pages *)source);
	free(source);
}

static void seek_pages(struct page_source *source, page_test is_early, void *context)
{
	block_seek(current_block((struct file_pages *)source), is_early, context);
}

static bool release_page(struct page_source *source)
{
	struct file_pages *pages = (struct file_pages *)source;
	struct block_reader *reader = current_block(pages);

	/* A damaged block that was read again would be reported again. */
	if (!reader->block.size || pages->latest > pages->current || reader->file->damage_count)
		return false;
	pages->next_page -= reader->instance->page_size;
	pages->released = true;
	block_unread(reader);
	return true;
}

static size_t free_slots(const struct file_pages *pages)
{
	size_t current = pages->current, ready = pages->latest - current;

	if (pages->exhausted || pages->released || ready >= SLOT_COUNT)
		return 0;
	return READ_AHEAD_BLOCKS - ready;
}

static bool read_ahead(struct page_source *source, size_t room, struct codec_state *codec)
{
	struct file_pages *pages = (struct file_pages *)source;

	if (free_slots(pages) < room || pthread_mutex_trylock(&pages->reading))
		return false;
	bool has_room = free_slots(pages);

	if (has_room) {
		struct block_reader *slot = &pages->slots[(pages->latest + 1) % SLOT_COUNT];
		struct buffer storage = slot->block;

		*slot = pages->slots[pages->latest % SLOT_COUNT];
		slot->block = storage;
		read_into(pages, slot, codec);
		pages->latest++;
	}
	pthread_mutex_unlock(&pages->reading);
	return has_room;
}

struct page_source *file_pages_open(struct trace_file *file, const struct trace_instance *instance,
				    const struct cpu_data *data, struct codec_state *codec)
{
	static const struct page_source_ops ops = {
		.next = next_page,
		.reject = reject_page,
		.close = close_pages,
		.seek = seek_pages,
		.release = release_page,
		.read_ahead = read_ahead,
	};
	struct file_pages *pages = allocate(1, sizeof(*pages));

	if (!pages)
		return NULL;
	*pages = (struct file_pages){ .source.ops = &ops,
				      .codec = codec,
				      .reading = PTHREAD_MUTEX_INITIALIZER };
	block_reader_init(&pages->slots[0], file, instance, data, codec);
	return &pages->source;
}
