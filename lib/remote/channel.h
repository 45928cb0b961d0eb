// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A connection that carries messages. Nothing on it waits without a limit. Any thread may send, and
 * one at a time may receive.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/saved_error.h"
#include "remote/message.h"
#include "remote/raw_clock.h"

#define DEFAULT_LINK_TIMEOUT_NS (10 * NS_PER_SEC)
#define LINK_TIMEOUT_LIMIT_NS (3600 * NS_PER_SEC)
/* For a step that takes the other side work, such as setting its kernel up. */
#define STEP_PATIENCE_NS (60 * NS_PER_SEC)
#define HEARTBEAT_NS (250 * NS_PER_MS)

struct channel {
	int in, out;
	int64_t timeout_ns;
	int cancel_fd; /* a wait fails once this is readable; or -1 */
	/* So both sides send heartbeats, silence is a failure, and messages may be long. */
	bool is_ours;
	uint64_t read_time; /* on mono_raw, by which the last message had arrived */

	int wake_fd;
	bool is_socket;
	struct arrival_clock arrivals;
	struct buffer incoming;
	size_t taken; /* of that */
	int64_t last_heard;
	pthread_mutex_t lock; /* for the rest */
	struct buffer outgoing;
	int64_t last_sent;
	struct saved_error failure;
};

/* Close it even if this fails. */
MUST_CHECK int channel_init(struct channel *channel, int64_t timeout_ns, int cancel_fd);

/* It owns the files from now on. They may be the same. */
void channel_attach(struct channel *channel, int in, int out);

/* Closes the files, but may still be woken. */
void channel_hang_up(struct channel *channel);

/* Safe on a zeroed structure. */
void channel_close(struct channel *channel);

/* From now on it carries our own messages too. */
void channel_become_ours(struct channel *channel);

/* These only queue what cannot be written at once. The thread that receives sends the rest. */
MUST_CHECK int channel_queue(struct channel *channel, const struct buffer *messages);
MUST_CHECK int channel_send(struct channel *channel, uint32_t id, const uint64_t *numbers,
			    size_t count, struct span data);

#define NUMBERS(...)                                                                               \
	(const uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ }))
#define NO_NUMBERS NULL, 0
#define NO_DATA ((struct span){})

/* Wait until little is queued, or nothing. */
MUST_CHECK int channel_await_room(struct channel *channel);
MUST_CHECK int channel_flush(struct channel *channel);

/*
 * Returns 1 with a message, which lasts until the next call. Returns 0 at the time @until, or after
 * channel_wake(). A failure is final, and makes every sender fail too.
 */
MUST_CHECK int channel_receive(struct channel *channel, struct message *message, int64_t until);
void channel_wake(struct channel *channel);

/* Waits for only that, and reads nothing. */
MUST_CHECK int channel_await_wake(struct channel *channel);

/* As channel_receive(), but it fails if no message comes in @patience_ns. */
MUST_CHECK int channel_expect(struct channel *channel, struct message *message,
			      int64_t patience_ns);

/* For what precedes the messages: takes @size bytes, or drops all that comes before @start. */
MUST_CHECK int channel_take_bytes(struct channel *channel, void *into, size_t size);
/* Returns 1 once @start is next, and 0 at the time @until. */
MUST_CHECK int channel_skip_to(struct channel *channel, struct span start, int64_t until);

/* In place of channel_receive(), for one that has no room: only keeps the other side waiting. */
MUST_CHECK int channel_stall(struct channel *channel);

/* Makes the calling thread's failure the channel's, unless it has one. Returns that. */
int channel_fail(struct channel *channel);
