// SPDX-License-Identifier: LGPL-2.1-or-later
/* The sending side of the protocol between two ticktraces. */
#include <poll.h>
#include <sys/eventfd.h>

#include "base/io.h"
#include "base/monotonic.h"
#include "base/span.h"
#include "clock/host_clocks.h"
#include "file/codec.h"
#include "remote/pinger.h"
#include "remote/sender_state.h"

static int send_vcpus(struct sender *sender)
{
	AUTO_BUFFER data = { .big_endian = true };

	vcpus_encode(&data, &sender->kvm.vcpus);
	TRY(buffer_check(&data));
	return channel_send(&sender->channel, MSG_VCPUS, NO_NUMBERS, buffer_span(&data));
}

/* A guest sends a ping only when it has the pong before, which brackets its TSC for its host. */
static int take_ping(struct sender *sender, const struct message *ping)
{
	struct cycle_bracket cycles = { .before = sender->last_pong_cycles,
					.guest = message_number(ping, 1),
					.after = host_read_counter() };
	bool may_find = cycles.before && sender->allowed < STAGE_READY;

	sender->last_pong_cycles = cycles.after;
	TRY(ping_answer(&sender->channel, ping));
	if (sender->request.is_proxy && ((may_find && kvm_guest_find(&sender->kvm, cycles)) ||
					 kvm_guest_has_moved(&sender->kvm, sender->has_ended)))
		return send_vcpus(sender);
	return 0;
}

static void take_permission(struct sender *sender, uint64_t stage)
{
	sender->allowed = MIN(stage, STAGE_DRAINED);
	eventfd_write(sender->allowed_fd, 1);
	if (stage >= STAGE_STOPPING)
		thread_pool_stop(&sender->pool);
}

static int receive_all(struct sender *sender)
{
	for (struct message message;;) {
		int got = channel_receive(&sender->channel, &message, INT64_MAX);

		TRY(got);
		if (!got || message.id > MSG_ALIVE)
			continue;
		if (message.id == MSG_CLOSE && sender->has_ended)
			return 0;
		if (message.id == MSG_PROCEED)
			take_permission(sender, message_number(&message, 0));
		else
			TRY(message.id == MSG_PING ? take_ping(sender, &message)
						   : message_unexpected(&message));
	}
}

static int run_link(void *context)
{
	struct sender *sender = context;
	int result = receive_all(sender) < 0 ? channel_fail(&sender->channel) : 0;

	thread_pool_stop(&sender->pool);
	return result;
}

int send_ours_begin(struct sender *sender)
{
	/* A signal ends the recording, and what is left of it is then still to be sent. */
	sender->signal_fd = sender->channel.cancel_fd;
	sender->channel.cancel_fd = -1;
	sender->worker =
		(struct worker){ .pool = &sender->pool, .run = run_link, .context = sender };
	TRY(worker_start(&sender->worker, "ticktrace/link"));
	sender->protocol = &our_protocol;
	return 0;
}

struct changed_sections {
	struct sender *sender;
	const struct trace_source *all;
	bool is_last;
};

/* The kernel's symbols are most of a description, and seldom change. */
static int give_changed_section(void *context, enum section_id id, struct span *body)
{
	const struct changed_sections *changed = context;
	uint32_t *known = &changed->sender->section_sums[id];

	TRY(changed->all->section(changed->all->context, id, body));
	uint32_t sum = checksum(0, *body);

	if (changed->is_last && sum == *known && id != SECTION_HEADER_INFO)
		*body = NO_DATA;
	*known = sum;
	return 0;
}

static int describe(struct sender *sender, const struct trace_header *header,
		    const struct trace_source *sections, bool is_last)
{
	struct changed_sections changed = { .sender = sender, .all = sections, .is_last = is_last };
	AUTO_CLOSE int fd = description_file(
		header,
		&(struct trace_source){ .section = give_changed_section, .context = &changed },
		false);
	AUTO_FREE uint8_t *piece = allocate(MESSAGE_DATA_LIMIT, 1);

	TRY(piece ? fd : -ENOMEM);
	for (uint64_t at = 0;; at += MESSAGE_DATA_LIMIT) {
		ssize_t got = read_at(fd, piece, MESSAGE_DATA_LIMIT, at, "the description");

		TRY((int)MIN(got, 0));
		bool is_end = (size_t)got < MESSAGE_DATA_LIMIT;

		TRY(channel_send(&sender->channel, MSG_DESCRIPTION, NUMBERS(is_end),
				 (struct span){ piece, got }));
		TRY(channel_await_room(&sender->channel));
		if (is_end)
			return 0;
	}
}

static int send_pages(struct sender *sender, size_t instance, int cpu, struct span pages)
{
	for (; pages.size; pages = span_from(pages, MESSAGE_DATA_LIMIT)) {
		TRY(channel_await_room(&sender->channel));
		TRY(channel_send(&sender->channel, MSG_PAGES, NUMBERS(instance, cpu),
				 span_first(pages, MESSAGE_DATA_LIMIT)));
	}
	return 0;
}

static int await_permission(struct sender *sender, enum recording_stage stage)
{
	struct pollfd waits[] = { { .fd = sender->allowed_fd, .events = POLLIN },
				  { .fd = sender->pool.stop_fd, .events = POLLIN },
				  { .fd = sender->signal_fd, .events = POLLIN } };

	for (eventfd_t changes; sender->allowed < stage;
	     eventfd_read(sender->allowed_fd, &changes)) {
		poll(waits, ARRAY_SIZE(waits), -1);
		if (waits[2].revents)
			return fail(EINTR, "we were told to stop");
		if (waits[1].revents && sender->allowed < stage)
			return channel_await_room(&sender->channel) ?: -ECONNRESET;
	}
	return 0;
}

static int reach(struct sender *sender, enum recording_stage stage)
{
	if (stage == STAGE_STOPPING)
		sender->was_cut_short = sender->is_agent && sender->allowed < stage;
	TRY(channel_send(&sender->channel, MSG_REACHED, NUMBERS(stage), NO_DATA));
	return stage == STAGE_CHECKED || stage == STAGE_READY ? await_permission(sender, stage) : 0;
}

static int finish(struct sender *sender, const struct saved_error *failure)
{
	bool by_signal = !failure->code && sender->was_cut_short;

	sender->has_ended = true;
	IGNORE_FAILURE(channel_send(
		&sender->channel, MSG_END, NUMBERS(by_signal ? EINTR : -failure->code),
		span_of_string(by_signal ? "its agent was told to stop" : failure->message)));
	worker_join(&sender->worker);
	return error_restore(&sender->channel.failure);
}

const struct sender_protocol our_protocol = {
	.describe = describe, .pages = send_pages, .reach = reach, .finish = finish
};
