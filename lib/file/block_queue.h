// SPDX-License-Identifier: LGPL-2.1-or-later
/* One CPU's blocks for one reader, which other threads may read and decompress ahead of it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "file/blocks.h"

#define BLOCK_QUEUE_SIZE 4

struct block_queue {
	/* Each is the reader as it stood after one block. A slot takes memory once it is used. */
	struct block_reader slots[BLOCK_QUEUE_SIZE];
	atomic_size_t current, latest; /* these only grow */
	atomic_bool exhausted;
	struct codec_state *codec; /* the reader's */
	pthread_mutex_t reading;
};

void block_queue_init(struct block_queue *queue, struct trace_file *file,
		      const struct trace_instance *instance, const struct cpu_data *data,
		      struct codec_state *codec);
void block_queue_free(struct block_queue *queue);

static inline struct block_reader *block_queue_current(struct block_queue *queue)
{
	return &queue->slots[queue->current % BLOCK_QUEUE_SIZE];
}

/* Moves on to the next block; false at the end. */
bool block_queue_next(struct block_queue *queue);

/* How many more blocks could be read ahead. */
size_t block_queue_room(const struct block_queue *queue);

/* From any thread, with its own @codec: reads one more block. False if it could not just now. */
bool block_queue_read_ahead(struct block_queue *queue, struct codec_state *codec);
