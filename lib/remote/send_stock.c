// SPDX-License-Identifier: LGPL-2.1-or-later
/* The sending side of trace-cmd's protocols: its agent, its proxy, and its `record -N`. */
#include <poll.h>
#include <sys/ioctl.h>

#include "base/endian.h"
#include "base/io.h"
#include "base/log.h"
#include "base/monotonic.h"
#include "base/span.h"
#include "base/threads.h"
#include "file/dat.h"
#include "file/extension.h"
#include "file/identity.h"
#include "remote/sender_state.h"
#include "remote/sockets.h"

#define STREAM_PIECE_SIZE (STOCK_MESSAGE_LIMIT - MESSAGE_HEADER_SIZE)
#define DATAGRAM_LIMIT 65507
/* trace-cmd stops reading soon after the end, so its readers get this long for the last pages. */
#define READING_TIME_US 200000
#define POLL_US 10000

static int send_stream(struct channel *channel, struct span bytes)
{
	for (; bytes.size; bytes = span_from(bytes, STREAM_PIECE_SIZE)) {
		TRY(channel_send(channel, MSG_SEND_DATA, NO_NUMBERS,
				 span_first(bytes, STREAM_PIECE_SIZE)));
		TRY(channel_await_room(channel));
	}
	TRY(channel_send(channel, MSG_FIN_DATA, NO_NUMBERS, NO_DATA));
	return channel_flush(channel);
}

int send_stock_connect(struct sender *sender, const struct message *answer,
		       const struct trace_header *header)
{
	if (header->instances.count > 1)
		return fail(ENOTSUP, "it is trace-cmd's, which takes only the top level");
	if (!sender->wants_tcp && header->page_size > DATAGRAM_LIMIT)
		return fail(EMSGSIZE, "a page of %u bytes does not fit a datagram; add -t",
			    header->page_size);
	TRY(port_list_decode(answer, &sender->ports));
	if (sender->ports.all.count != header->cpu_count)
		return fail(EPROTO, "it does not offer a port for each CPU");
	sender->protocol = &stock_protocol;
	return 0;
}

static int describe_to_listener(struct sender *sender)
{
	TRY(send_stream(&sender->channel, buffer_span(&sender->description)));
	array_for_each(port, &sender->ports.all)
		TRY(page_fds_add(&sender->data,
				 socket_connect_beside(&sender->channel,
						       sender->wants_tcp ? SOCK_STREAM : SOCK_DGRAM,
						       *port)));
	if (!sender->wants_tcp)
		log_warning(
			"the listener is trace-cmd's, and pages that UDP loses cannot be counted; -t loses none");
	thread_pool_begin(&sender->pool);
	return 0;
}

static const char *choose_protocol(const struct sender *sender)
{
	const struct names *offered = &sender->request.protocols;

	if (sender->clock.id == CLK_TSC && names_have(offered, "kvm"))
		return "kvm";
	return names_have(offered, "ptp") ? "ptp" : NULL;
}

static int respond(struct sender *sender, const struct trace_header *header, int *sync_listener)
{
	struct trace_response response = {
		.trace_id = sender->trace_id,
		.cpu_count = header->cpu_count,
		.page_size = header->page_size,
		.has_fifos = sender->request.has_fifos &&
			     fifos_open_in_guest(header->cpu_count, &sender->data),
	};
	AUTO_BUFFER out = { .big_endian = true };
	uint32_t port = 0;

	for (uint32_t cpu = 0; cpu < header->cpu_count; cpu++) {
		if (!response.has_fifos)
			TRY(page_fds_add(
				&sender->listeners,
				socket_listen_beside(&sender->channel, SOCK_STREAM, &port)));
		TRY(array_append(&sender->ports.all, port));
	}
	if (sender->sync_protocol) {
		TRY(*sync_listener = socket_listen_beside(&sender->channel, SOCK_STREAM, &port));
		response.sync_port = port;
		memcpy(response.protocol, sender->sync_protocol, strlen(sender->sync_protocol));
	}
	response.ports = sender->ports;
	trace_response_encode(&out, &response);
	return channel_queue(&sender->channel, &out);
}

static int follow_controller(void *context)
{
	struct sender *sender = context;

	return sync_follow(&(struct sync_follower){ .channel = &sender->sync,
						    .protocol = sender->sync_protocol,
						    .clock = sender->clock });
}

/*
 * A guest gives up on a stream that pauses for five seconds, and a round may take longer. So the
 * stream that it is waiting for begins meanwhile, a byte at a time.
 */
static int keep_guest_waiting(void *context)
{
	struct sender *sender = context;
	struct span next = span_from(
		buffer_span(sender->has_traced ? &sender->options_section : &sender->description),
		sender->sent_ahead);

	if (!next.size || monotonic_ns() - sender->channel.last_sent < NS_PER_SEC)
		return 0;
	sender->sent_ahead++;
	return channel_send(&sender->channel, MSG_SEND_DATA, NO_NUMBERS, span_first(next, 1));
}

static int send_rest(struct sender *sender, const struct buffer *stream)
{
	struct span rest = span_from(buffer_span(stream), sender->sent_ahead);

	sender->sent_ahead = 0;
	return send_stream(&sender->channel, rest);
}

static int lead_round(struct sender *sender)
{
	struct sync_leader leader = { .channel = &sender->sync,
				      .clock = sender->clock,
				      .after_probe = keep_guest_waiting,
				      .context = sender };

	for (uint32_t cpu = 0; sender->sync_protocol && cpu < sender->request.cpu_count; cpu++) {
		struct sync_result result;
		int measured = streq(sender->sync_protocol, "kvm")
				       ? sync_lead_kvm(&sender->sync, cpu, &result)
				       : sync_lead(&leader, cpu, &result);

		TRY(measured);
		if (!measured)
			continue;
		kvm_guest_find(&sender->kvm, result.cycles);
		TRY(shift_samples_add(&sender->shifts, cpu, result.time,
				      result.earliest + (result.latest - result.earliest) / 2));
	}
	return 0;
}

static int start_sync(struct sender *sender, int listener)
{
	int fd = socket_accept_beside(&sender->channel, listener);

	TRY(fd);
	channel_attach(&sender->sync, fd, fd);
	if (sender->request.is_proxy)
		return lead_round(sender);
	sender->worker = (struct worker){ .pool = &sender->pool,
					  .run = follow_controller,
					  .context = sender };
	return worker_start(&sender->worker, "ticktrace/sync");
}

/* A guest gets the options, which are a description's last section, only after the recording. */
static int hold_options_back(struct sender *sender, const struct trace_header *header)
{
	struct buffer *description = &sender->description;
	struct cursor cursor = cursor_over(buffer_span(description), HOST_BIG_ENDIAN);
	struct buffer *section = &sender->options_section;
	AUTO_BUFFER guest = { .big_endian = HOST_BIG_ENDIAN };

	cursor_span(&cursor, FILE_MAGIC_SIZE + sizeof("7") + 6);
	cursor_string(&cursor);
	cursor_string(&cursor);
	struct span options = span_from(buffer_span(description), cursor_uint(&cursor, 8));

	if (header->version != 7 || options.size < SECTION_HEADER_SIZE)
		return fail(ENOTSUP, "--proxy needs file version 7");
	description->size -= options.size;
	guest_option_encode(&guest, "guest", sender->request.trace_id, &sender->kvm.vcpus,
			    sender->request.cpu_count);
	section->big_endian = HOST_BIG_ENDIAN;
	buffer_add(section, options.data, SECTION_HEADER_SIZE);
	option_encode(section, OPTION_GUEST, buffer_span(&guest));
	buffer_add(section, options.data + SECTION_HEADER_SIZE, options.size - SECTION_HEADER_SIZE);
	TRY(buffer_check(&guest) ?: buffer_check(section));
	store_u64(section->data + 8, section->size - SECTION_HEADER_SIZE, HOST_BIG_ENDIAN);
	return 0;
}

static int answer_controller(struct sender *sender, const struct trace_header *header)
{
	AUTO_CLOSE int sync_listener = -1;

	sender->trace_id = header_trace_id(header);
	sender->clock = (struct sync_clock){ .id = clock_find(header->instances.items->clock),
					     .instance = "" };
	sender->scale = extension_get_tsc2nsec(header, header->instances.items);
	sender->sync_protocol = choose_protocol(sender);
	TRY(respond(sender, header, &sync_listener));
	if (sender->sync_protocol)
		TRY(start_sync(sender, sync_listener));
	return sender->request.is_proxy ? hold_options_back(sender, header) : 0;
}

/* A controller runs its command as soon as it has the description, so we are tracing by then. */
static int describe_to_controller(struct sender *sender)
{
	int64_t timeout_ns = sender->channel.timeout_ns;

	/* It reads none of this before its first round is over. */
	sender->channel.timeout_ns = STEP_PATIENCE_NS;
	TRY(send_rest(sender, &sender->description));
	array_for_each(listener, &sender->listeners.all)
		TRY(page_fds_add(&sender->data, socket_accept_beside(&sender->channel, *listener)));
	page_fds_close(&sender->listeners);
	sender->channel.timeout_ns = timeout_ns;
	thread_pool_begin(&sender->pool);
	return 0;
}

/* Nothing can follow the pages, so there is no last description. */
static int describe(struct sender *sender, const struct trace_header *header,
		    const struct trace_source *sections, bool is_last)
{
	if (is_last)
		return 0;
	AUTO_CLOSE int fd = description_file(header, sections, true);

	TRY(fd);
	TRY(read_all(fd, &sender->description, "the description"));
	sender->page_size = header->page_size;
	return sender->is_agent ? answer_controller(sender, header) : describe_to_listener(sender);
}

static int write_pages(struct sender *sender, int fd, struct span pages)
{
	bool is_datagram = !sender->is_agent && !sender->wants_tcp;

	while (pages.size) {
		size_t size = is_datagram ? sender->page_size : pages.size;
		ssize_t put = send(fd, pages.data, size, MSG_NOSIGNAL);

		/* A virtio port. */
		if (put < 0 && errno == ENOTSOCK)
			put = write(fd, pages.data, size);
		if (put < 0 && errno != EAGAIN && errno != EINTR)
			return fail_errno("cannot send the pages");
		if (put < 0 && socket_await(fd, POLLOUT, sender->channel.timeout_ns, -1) < 0)
			return fail(ETIMEDOUT, "it has stopped taking the pages");
		pages = span_from(pages, MAX(put, 0));
	}
	return 0;
}

static int send_pages(struct sender *sender, size_t instance, int cpu, struct span pages)
{
	thread_pool_await_begin(&sender->pool);
	/* After a failure, each CPU would wait out the time limit again. */
	TRY(channel_await_room(&sender->channel));
	if (write_pages(sender, sender->data.all.items[cpu], pages) < 0)
		return channel_fail(&sender->channel);
	return 0;
}

static int await_delivery(struct sender *sender)
{
	int64_t deadline = monotonic_ns() + sender->channel.timeout_ns;
	int unsent;

	array_for_each(fd, &sender->data.all) {
		while (ioctl(*fd, TIOCOUTQ, &unsent) == 0 && unsent) {
			if (monotonic_ns() > deadline)
				return fail(ETIMEDOUT, "it has not taken the last pages");
			usleep(POLL_US);
		}
	}
	page_fds_close(&sender->data);
	usleep(READING_TIME_US);
	return 0;
}

/* The recording has ended. Fails unless that was at the controller's wish, or at our own. */
static int check_why_stopped(struct sender *sender)
{
	struct message message;
	int got = channel_receive(&sender->channel, &message, 0);

	TRY(got);
	if (got && (message.id != MSG_CLOSE || !sender->is_agent))
		return message_unexpected(&message);
	return got || !sender->is_agent ? 0 : fail(EINTR, "we were told to stop");
}

static int end_sync(struct sender *sender)
{
	if (!sender->sync_protocol)
		return 0;
	if (sender->request.is_proxy)
		return lead_round(sender) ?: sync_stop_follower(&sender->sync);
	/* The follower may read the clock of our instance, which is about to be put back. */
	if (!thread_join_within(sender->worker.thread, STEP_PATIENCE_NS))
		return fail(ETIMEDOUT, "it has not finished comparing the clocks");
	sender->worker.running = false;
	return sender->pool.failed ? error_restore(&sender->pool.failure) : 0;
}

static int reach(struct sender *sender, enum recording_stage stage)
{
	if (stage == STAGE_TRACING) {
		if (sender->is_agent)
			TRY(describe_to_controller(sender));
		buffer_free(&sender->description);
		/* A signal ends the recording, and what is left of it is then still to be sent. */
		sender->channel.cancel_fd = -1;
	}
	if (stage == STAGE_STOPPED)
		error_keep_first(&sender->early_end, check_why_stopped(sender));
	if (stage != STAGE_DRAINED || sender->channel.failure.code)
		return 0;
	TRY(await_delivery(sender));
	return sender->early_end.code ? 0 : end_sync(sender);
}

/* KVM's offset is exact, if both are on their TSC and it has stayed the same. */
static void use_exact_offsets(struct sender *sender)
{
	const struct vcpus *vcpus = &sender->kvm.vcpus;

	kvm_guest_has_moved(&sender->kvm, true);
	sender->shifts.interpolate = true;
	array_for_each(sample, &sender->shifts.all) {
		const struct vcpu *vcpu =
			sample->cpu < vcpus->all.count ? &vcpus->all.items[sample->cpu] : NULL;

		if (vcpu && vcpus->held && sender->clock.id == CLK_TSC &&
		    vcpu->ratio == UINT64_C(1) << vcpu->fraction_bits)
			sample->offset = -vcpu->offset;
	}
}

static int send_guests_options(struct sender *sender)
{
	CLEANUP(header_free)
	struct trace_header header = { .big_endian = HOST_BIG_ENDIAN,
				       .cpu_count = sender->request.cpu_count };
	AUTO_BUFFER options = { .big_endian = HOST_BIG_ENDIAN };
	struct message message;

	TRY(send_rest(sender, &sender->options_section));
	TRY(channel_expect(&sender->channel, &message, STEP_PATIENCE_NS));
	if (message.id != MSG_CONT)
		return message_unexpected(&message);
	use_exact_offsets(sender);
	if (sender->scale.mult)
		TRY(extension_add_tsc2nsec(&header, &header.options, sender->scale));
	if (sender->shifts.all.count)
		TRY(header_set_time_shift(&header, sender->trace_id, &sender->shifts));
	options_encode(&options, &header.options);
	TRY(buffer_check(&options));
	return send_stream(&sender->channel, buffer_span(&options));
}

static int finish(struct sender *sender, const struct saved_error *failure)
{
	shutdown(sender->sync.in, SHUT_RDWR);
	worker_join(&sender->worker);
	TRY(error_restore(&sender->early_end));
	/* With CLOSE, a listener keeps what it has. An agent has no way to tell of a failure. */
	if (failure->code && sender->is_agent)
		return 0;
	if (sender->request.is_proxy)
		TRY(send_guests_options(sender));
	TRY(channel_send(&sender->channel, sender->is_agent ? MSG_CLOSE_RESP : MSG_CLOSE,
			 NO_NUMBERS, NO_DATA));
	return channel_flush(&sender->channel);
}

const struct sender_protocol stock_protocol = {
	.describe = describe, .pages = send_pages, .reach = reach, .finish = finish
};
