// SPDX-License-Identifier: LGPL-2.1-or-later
/* What another machine has sent for a live reader, on its way from one thread to the other. */
#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "base/map.h"
#include "clock/link.h"

struct inbox_news {
	struct buffer samples, names; /* every event up to the last of those samples has come */
	ARRAY(struct link_bracket) brackets;
	bool has_ended;
	bool tsc_has_moved; /* so KVM's offsets no longer hold */
};

void inbox_news_free(struct inbox_news *news);

/* Starts as INBOX_INITIALIZER. */
struct inbox {
	pthread_mutex_t lock;
	struct map queues; /* of pages, by instance and CPU */
	size_t queued;
	bool takes_all; /* the recording has stopped, so what is left to come is bounded */
	struct buffer early_samples;
	struct inbox_news news;
};

#define INBOX_INITIALIZER                                                                          \
	{                                                                                          \
		.lock = PTHREAD_MUTEX_INITIALIZER                                                  \
	}

void inbox_free(struct inbox *inbox);

/* Then the sender is to wait, and its kernel counts what is lost. */
bool inbox_is_full(struct inbox *inbox);
void inbox_take_all(struct inbox *inbox);

MUST_CHECK int inbox_add_pages(struct inbox *inbox, size_t instance, uint32_t cpu,
			       struct span pages);
MUST_CHECK int inbox_add_bracket(struct inbox *inbox, const struct link_bracket *bracket);

void inbox_note_moved_tsc(struct inbox *inbox);

/* Samples become news only at the next inbox_flush(). */
MUST_CHECK int inbox_add_samples(struct inbox *inbox, struct span samples);
MUST_CHECK int inbox_flush(struct inbox *inbox, struct span names, bool has_ended);

/* The caller frees @news. */
void inbox_take_news(struct inbox *inbox, struct inbox_news *news);

/* False if no whole page of that CPU has come. */
bool inbox_take_page(struct inbox *inbox, size_t instance, uint32_t cpu, void *page, size_t size);
