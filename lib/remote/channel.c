// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/channel.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/endian.h"
#include "base/human.h"
#include "base/monotonic.h"
#include "base/span.h"
#include "remote/raw_clock.h"

#define READ_SIZE (128 << 10)
#define QUEUE_ROOM (64 << 10)
/* Senders wait for room, so only a peer that asks and never reads can bring a queue to this. */
#define QUEUE_LIMIT (32 << 20)
#define NOISE_LIMIT (64 << 10)
#define NUMBER_LIMIT 4
#define STALL_MS 20

int channel_init(struct channel *channel, int64_t timeout_ns, int cancel_fd)
{
	*channel = (struct channel){ .in = -1,
				     .out = -1,
				     .timeout_ns = timeout_ns ?: DEFAULT_LINK_TIMEOUT_NS,
				     .cancel_fd = cancel_fd,
				     .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .outgoing.big_endian = true };
	return channel->wake_fd < 0 ? fail_errno("cannot create an eventfd") : 0;
}

void channel_attach(struct channel *channel, int in, int out)
{
	struct stat status;

	fcntl(in, F_SETFL, fcntl(in, F_GETFL) | O_NONBLOCK);
	fcntl(out, F_SETFL, fcntl(out, F_GETFL) | O_NONBLOCK);
	channel->in = in;
	channel->out = out;
	channel->is_socket = fstat(out, &status) == 0 && S_ISSOCK(status.st_mode);
	channel->last_heard = channel->last_sent = monotonic_ns();
}

void channel_hang_up(struct channel *channel)
{
	if (channel->out != channel->in)
		close_variable(&channel->out);
	close_variable(&channel->in);
	channel->in = channel->out = -1;
}

void channel_close(struct channel *channel)
{
	if (!channel->timeout_ns)
		return;
	channel_hang_up(channel);
	close_variable(&channel->wake_fd);
	buffer_free(&channel->incoming);
	buffer_free(&channel->outgoing);
	*channel = (struct channel){};
}

void channel_become_ours(struct channel *channel)
{
	channel->is_ours = true;
	channel->last_heard = monotonic_ns();
	/* The kernel would take a reader that has no room for dead. Its heartbeats know better. */
	setsockopt(channel->out, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){ 0 }, sizeof(int));
}

static int fail_locked(struct channel *channel)
{
	error_keep_first(&channel->failure, error_code());
	channel_wake(channel);
	return error_restore(&channel->failure);
}

int channel_fail(struct channel *channel)
{
	pthread_mutex_lock(&channel->lock);
	int result = fail_locked(channel);

	pthread_mutex_unlock(&channel->lock);
	return result;
}

void channel_wake(struct channel *channel)
{
	eventfd_write(channel->wake_fd, 1);
}

/* Writes what the kernel takes now. Returns how much is left. */
static ssize_t write_locked(struct channel *channel)
{
	struct buffer *queue = &channel->outgoing;

	TRY(error_restore(&channel->failure));
	if (buffer_check(queue) < 0)
		return fail_locked(channel);
	if (!queue->size)
		return 0;
	ssize_t put = channel->is_socket
			      ? send(channel->out, queue->data, queue->size, MSG_NOSIGNAL)
			      : write(channel->out, queue->data, queue->size);

	if (put > 0) {
		memmove(queue->data, queue->data + put, queue->size - put);
		queue->size -= put;
		channel->last_sent = monotonic_ns();
	}
	if (put < 0 && errno != EAGAIN && errno != EINTR) {
		error_set_errno("the connection has failed");
		queue->size = 0;
		/* A ticktrace's last words may be unread, so the receiver is to find that out. */
		return channel->is_ours ? 0 : fail_locked(channel);
	}
	if (queue->size <= QUEUE_LIMIT)
		return (ssize_t)queue->size;
	error_set(ENOBUFS, "it does not read what it asks for");
	return fail_locked(channel);
}

static ssize_t write_queue(struct channel *channel)
{
	pthread_mutex_lock(&channel->lock);
	if (channel->is_ours && !channel->outgoing.size &&
	    monotonic_ns() - channel->last_sent >= HEARTBEAT_NS)
		message_encode(&channel->outgoing, MSG_ALIVE, NO_DATA, NO_DATA);
	ssize_t left = write_locked(channel);

	pthread_mutex_unlock(&channel->lock);
	return left;
}

static int write_and_unlock(struct channel *channel)
{
	ssize_t left = write_locked(channel);

	pthread_mutex_unlock(&channel->lock);
	if (left > 0)
		channel_wake(channel);
	return (int)MIN(left, 0);
}

int channel_queue(struct channel *channel, const struct buffer *messages)
{
	TRY(buffer_check(messages));
	if (!channel->is_ours && messages->size > STOCK_MESSAGE_LIMIT)
		return fail(E2BIG, "a message would be longer than trace-cmd's limit of %d bytes",
			    STOCK_MESSAGE_LIMIT);
	pthread_mutex_lock(&channel->lock);
	buffer_add(&channel->outgoing, messages->data, messages->size);
	return write_and_unlock(channel);
}

int channel_send(struct channel *channel, uint32_t id, const uint64_t *numbers, size_t count,
		 struct span data)
{
	uint8_t fixed[8 * NUMBER_LIMIT];

	for (size_t i = 0; i < count; i++)
		store_u64(fixed + 8 * i, numbers[i], true);
	pthread_mutex_lock(&channel->lock);
	if (!channel->failure.code)
		message_encode(&channel->outgoing, id, (struct span){ fixed, 8 * count }, data);
	return write_and_unlock(channel);
}

static int fail_silent(struct channel *channel, const char *what, int64_t ns)
{
	error_set(ETIMEDOUT, "%s for %s", what, human_duration(ns).text);
	return channel_fail(channel);
}

/* On one of our own, the thread that receives notices a dead link. */
static int await_queue(struct channel *channel, ssize_t most)
{
	int64_t since = monotonic_ns();

	for (ssize_t left, before = 0; (left = write_queue(channel)) > most; before = left) {
		if (left != before)
			since = monotonic_ns();
		if (!channel->is_ours && monotonic_ns() - since > channel->timeout_ns)
			return fail_silent(channel, "it has taken nothing", channel->timeout_ns);
		poll(&(struct pollfd){ .fd = channel->out, .events = POLLOUT }, 1,
		     HEARTBEAT_NS / NS_PER_MS);
	}
	return (int)MIN(write_queue(channel), 0);
}

int channel_await_room(struct channel *channel)
{
	return await_queue(channel, QUEUE_ROOM);
}

int channel_flush(struct channel *channel)
{
	return await_queue(channel, 0);
}

static struct span unread(const struct channel *channel)
{
	return span_from(buffer_span(&channel->incoming), channel->taken);
}

/* Returns 1 if anything came. */
static int read_more(struct channel *channel)
{
	struct buffer *incoming = &channel->incoming;

	if (channel->taken) {
		memmove(incoming->data, unread(channel).data, unread(channel).size);
		incoming->size -= channel->taken;
		channel->taken = 0;
	}
	uint8_t *room = buffer_reserve(incoming, READ_SIZE);
	ssize_t got = room ? read_with_arrival(channel->in, room, READ_SIZE, &channel->arrivals,
					       &channel->read_time)
			   : 0;

	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	if (got <= 0) {
		IGNORE_FAILURE(!room ? fail_no_memory()
			       : got ? fail_errno("the connection has failed")
				     : fail(ECONNRESET, "it has closed the connection"));
		return channel_fail(channel);
	}
	channel->last_heard = monotonic_ns();
	incoming->size += got;
	/* trace-cmd before 3.3 holds the second half of a message back until we acknowledge. */
	if (!channel->is_ours)
		setsockopt(channel->in, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
	return 1;
}

/* Returns 1 once more has been read, or else as channel_receive(). */
static int await_bytes(struct channel *channel, int64_t until)
{
	for (eventfd_t wakes;;) {
		ssize_t queued = write_queue(channel);
		int64_t left = MAX(until - monotonic_ns(), 0);
		struct timespec time =
			timespec_of(MIN(left, channel->is_ours ? HEARTBEAT_NS : left));
		struct pollfd waits[] = { { .fd = channel->in, .events = POLLIN },
					  { .fd = channel->cancel_fd, .events = POLLIN },
					  { .fd = channel->wake_fd, .events = POLLIN },
					  { .fd = queued ? channel->out : -1, .events = POLLOUT } };

		TRY((int)MIN(queued, 0));
		ppoll(waits, ARRAY_SIZE(waits), &time, NULL);
		if (waits[1].revents) {
			error_set(EINTR, "we were told to stop");
			return channel_fail(channel);
		}
		int got = waits[0].revents ? read_more(channel) : 0;

		if (got)
			return got;
		if (channel->is_ours && monotonic_ns() - channel->last_heard > channel->timeout_ns)
			return fail_silent(channel, "the link has been silent",
					   channel->timeout_ns);
		if (!left || (waits[2].revents && eventfd_read(channel->wake_fd, &wakes) == 0))
			return 0;
	}
}

int channel_receive(struct channel *channel, struct message *message, int64_t until)
{
	for (;;) {
		int size = message_parse(unread(channel),
					 channel->is_ours ? MESSAGE_LIMIT : STOCK_MESSAGE_LIMIT,
					 message);

		if (size < 0)
			return channel_fail(channel);
		channel->taken += size;
		if (size && !(channel->is_ours && message->id == MSG_ALIVE))
			return 1;
		int got = size ? 1 : await_bytes(channel, until);

		if (got <= 0)
			return got;
	}
}

int channel_await_wake(struct channel *channel)
{
	struct pollfd waits[] = { { .fd = channel->wake_fd, .events = POLLIN },
				  { .fd = channel->cancel_fd, .events = POLLIN } };
	eventfd_t wakes;

	poll(waits, ARRAY_SIZE(waits), -1);
	eventfd_read(channel->wake_fd, &wakes);
	return waits[1].revents ? fail(EINTR, "we were told to stop") : 0;
}

int channel_expect(struct channel *channel, struct message *message, int64_t patience_ns)
{
	for (int64_t until = monotonic_ns() + patience_ns; monotonic_ns() < until;) {
		int got = channel_receive(channel, message, until);

		if (got)
			return MIN(got, 0);
	}
	return fail_silent(channel, "it has not answered", patience_ns);
}

int channel_take_bytes(struct channel *channel, void *into, size_t size)
{
	for (int64_t until = monotonic_ns() + channel->timeout_ns; unread(channel).size < size;) {
		if (monotonic_ns() >= until)
			return fail_silent(channel, "it has not answered", channel->timeout_ns);
		TRY(await_bytes(channel, until));
	}
	memcpy(into, unread(channel).data, size);
	channel->taken += size;
	return 0;
}

int channel_skip_to(struct channel *channel, struct span start, int64_t until)
{
	for (;;) {
		struct span bytes = unread(channel);
		const uint8_t *found =
			bytes.size ? memmem(bytes.data, bytes.size, start.data, start.size) : NULL;

		if (found) {
			channel->taken += found - bytes.data;
			return 1;
		}
		if (bytes.size > NOISE_LIMIT)
			return fail(EPROTO, "what answers is no ticktrace");
		int got = await_bytes(channel, until);

		if (got <= 0)
			return got;
	}
}

int channel_stall(struct channel *channel)
{
	usleep(STALL_MS * 1000);
	channel->last_heard = monotonic_ns();
	return (int)MIN(write_queue(channel), 0);
}
