// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/block_queue.h"

#include "base/brief_wait.h"

void block_queue_init(struct block_queue *queue, struct trace_file *file,
		      const struct trace_instance *instance, const struct cpu_data *data,
		      struct codec_state *codec)
{
	*queue = (struct block_queue){ .codec = codec, .reading = PTHREAD_MUTEX_INITIALIZER };
	block_reader_init(&queue->slots[0], file, instance, data, codec);
}

void block_queue_free(struct block_queue *queue)
{
	for (size_t i = 0; i < BLOCK_QUEUE_SIZE; i++)
		block_reader_free(&queue->slots[i]);
}

static void read_into(struct block_queue *queue, struct block_reader *slot,
		      struct codec_state *codec)
{
	slot->codec = codec;
	queue->exhausted = !block_next(slot);
}

bool block_queue_next(struct block_queue *queue)
{
	bool is_ready = queue->latest > queue->current;

	if (!is_ready) {
		lock_after_brief_wait(&queue->reading);
		is_ready = queue->latest > queue->current;
		/* In place, so that a reader without help needs one block's memory. */
		if (!is_ready)
			read_into(queue, block_queue_current(queue), queue->codec);
		pthread_mutex_unlock(&queue->reading);
	}
	queue->current += is_ready;
	return block_queue_current(queue)->block.size;
}

size_t block_queue_room(const struct block_queue *queue)
{
	size_t current = queue->current, ready = queue->latest - current;

	return queue->exhausted || ready >= BLOCK_QUEUE_SIZE ? 0 : BLOCK_QUEUE_SIZE - 1 - ready;
}

bool block_queue_read_ahead(struct block_queue *queue, struct codec_state *codec)
{
	if (pthread_mutex_trylock(&queue->reading))
		return false;
	bool has_room = block_queue_room(queue);

	if (has_room) {
		struct block_reader *slot = &queue->slots[(queue->latest + 1) % BLOCK_QUEUE_SIZE];
		struct buffer storage = slot->block;

		*slot = queue->slots[queue->latest % BLOCK_QUEUE_SIZE];
		slot->block = storage;
		read_into(queue, slot, codec);
		queue->latest++;
	}
	pthread_mutex_unlock(&queue->reading);
	return has_room;
}
