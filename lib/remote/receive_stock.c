// SPDX-License-Identifier: LGPL-2.1-or-later
/* The receiving side of trace-cmd's protocols: the controller of its agent, and its listener. */
#include "base/monotonic.h"
#include "file/dat.h"
#include "remote/far_machine.h"
#include "remote/page_intake.h"
#include "remote/sockets.h"
#include "remote/stock_sync.h"

/* An exchange is 339 round trips, so there are fewer than between two ticktraces. */
#define DEFAULT_EXCHANGE_INTERVAL_MS 2000
/* No message says that an agent is tracing. It does so a moment after its ports are connected. */
#define SETTLING_NS (300 * NS_PER_MS)
#define VERSION_OFFSET FILE_MAGIC_SIZE

struct reception {
	struct far_machine *machine;
	struct trace_response response;
	struct channel sync;
	struct page_intake intake;
	struct thread_pool sync_pool;
	struct worker follower;
	uint32_t next_cpu;
};

/* Version 6 has no table of CPUs yet, so it gets one that is empty. */
static int complete_version_6(struct companion *companion, uint32_t cpu_count)
{
	AUTO_BUFFER table = {};

	buffer_add_string(&table, LABEL_FLYRECORD);
	buffer_fill(&table, 0, 16 * (size_t)cpu_count + 8);
	TRY(buffer_check(&table));
	return companion_add_description(companion, buffer_span(&table));
}

/* Adds it to the description, unless that is NULL. Returns the file version that it starts with. */
static int receive_stream(struct channel *channel, struct companion *description)
{
	struct message message;
	int version = 0;

	for (uint64_t size = 0; size <= DESCRIPTION_LIMIT; size += message.data.size) {
		TRY(channel_expect(channel, &message, STEP_PATIENCE_NS));
		if (message.id != MSG_SEND_DATA && message.id != MSG_FIN_DATA)
			return message_unexpected(&message);
		if (message.id == MSG_FIN_DATA || !message.data.size)
			return version;
		if (size <= VERSION_OFFSET && size + message.data.size > VERSION_OFFSET)
			version = message.data.data[VERSION_OFFSET - size] == '6' ? 6 : 7;
		if (description)
			TRY(companion_add_description(description, message.data));
	}
	return fail(EFBIG, "the description of its trace is past the limit of %u bytes",
		    DESCRIPTION_LIMIT);
}

static int receive_description(struct far_machine *machine, uint32_t cpu_count, bool is_whole)
{
	struct companion *companion = &machine->companion;
	int version = receive_stream(&machine->channel, companion);

	TRY(version);
	if (!is_whole)
		return 0;
	if (version == 6)
		TRY(complete_version_6(companion, cpu_count));
	TRY(companion_end_description(companion));
	return companion->description->header.cpu_count == cpu_count
		       ? 0
		       : fail(EPROTO, "it does not agree with itself on its number of CPUs");
}

static enum clock_id far_clock(const struct reception *reception)
{
	return reception->machine->companion.link.clocks.far_clock;
}

static int exchange(struct reception *reception, uint32_t cpu)
{
	struct far_machine *machine = reception->machine;
	struct sync_result result;
	int measured = sync_lead(
		&(struct sync_leader){ .channel = &reception->sync, .clock.id = CLK_MONO_RAW }, cpu,
		&result);

	if (measured <= 0)
		return measured;
	if (far_clock(reception) == CLK_TSC && machine->reached < STAGE_TRACING)
		TRY(far_machine_find_vcpus(machine, result.cycles));
	struct link_bracket bracket = { .sent = result.earliest,
					.heard = result.time,
					.answered = result.time,
					.returned = result.latest,
					.cpu = clock_is_per_cpu(far_clock(reception)) ? cpu
										      : ANY_CPU };

	TRY(companion_add_bracket(&machine->companion, &bracket));
	return far_machine_check_vcpus(machine, false);
}

static bool leads(const struct reception *reception)
{
	return reception->response.protocol[0] && !reception->machine->plan->is_host;
}

/* A clock that all CPUs share is measured once, and so is one whose offsets KVM gives. */
static uint32_t measured_cpus(const struct reception *reception)
{
	return clock_is_per_cpu(far_clock(reception)) && !reception->machine->kvm.vcpus.held
		       ? reception->response.cpu_count
		       : 1;
}

static int lead_round(struct reception *reception)
{
	for (uint32_t cpu = 0; leads(reception) && cpu < measured_cpus(reception); cpu++)
		TRY(exchange(reception, cpu));
	return 0;
}

static int keep_bracket(const struct link_bracket *bracket, void *companion)
{
	return companion_add_bracket(companion, bracket);
}

static int follow_host(void *context)
{
	struct reception *reception = context;
	struct sync_follower follower = { .channel = &reception->sync,
					  .protocol = "ptp",
					  .clock.id = CLK_MONO_RAW,
					  .measured = keep_bracket,
					  .context = &reception->machine->companion };

	thread_pool_await_begin(&reception->sync_pool);
	if (reception->sync_pool.stopping || sync_follow(&follower) == 0)
		return 0;
	return channel_fail(&reception->machine->channel);
}

static int start_sync(struct reception *reception)
{
	struct far_machine *machine = reception->machine;

	if (!reception->response.protocol[0])
		return 0;
	int fd = socket_connect_beside(&machine->channel, SOCK_STREAM,
				       reception->response.sync_port);

	TRY(fd);
	channel_attach(&reception->sync, fd, fd);
	thread_pool_begin(&reception->sync_pool);
	return lead_round(reception);
}

/* They are made before any tracing, so that their own events can be left out. */
static int start_threads(struct reception *reception)
{
	struct thread_pool *helpers = &reception->machine->helpers;

	TRY(page_intake_start(&reception->intake, helpers));
	if (!reception->machine->plan->is_host || !reception->response.protocol[0])
		return 0;
	reception->follower = (struct worker){ .pool = &reception->sync_pool,
					       .run = follow_host,
					       .context = reception };
	TRY(worker_start(&reception->follower, "ticktrace/sync"));
	buffer_printf(&helpers->thread_ids, "%d ", reception->follower.id);
	return 0;
}

static int start_intake(struct reception *reception)
{
	struct far_machine *machine = reception->machine;
	struct page_intake *intake = &reception->intake;

	if (reception->response.has_fifos) {
		if (machine->fifos.all.count < reception->response.cpu_count)
			return fail(EPROTO, "it has %u CPUs, but only %zu FIFOs; run 'setup-guest'",
				    reception->response.cpu_count, machine->fifos.all.count);
		intake->fds = machine->fifos;
		intake->has_no_end = true;
		machine->fifos = (struct page_fds){};
	} else {
		array_for_each(port, &reception->response.ports.all)
			TRY(page_fds_add(&intake->fds, socket_connect_beside(&machine->channel,
									     SOCK_STREAM, *port)));
	}
	thread_pool_begin(&machine->helpers);
	return 0;
}

/* It has nothing to say while it traces, so anything on the connection is its end. */
static int watch_until(struct far_machine *machine, int64_t until)
{
	struct message message;

	while (monotonic_ns() < until && machine->allowed < STAGE_STOPPING) {
		int got = channel_receive(&machine->channel, &message, until);

		if (got)
			return got < 0 ? got : message_unexpected(&message);
	}
	return 0;
}

static int watch_agent(struct reception *reception)
{
	struct far_machine *machine = reception->machine;
	bool by_default = machine->sync_interval_ms == SYNC_BY_DEFAULT;
	int64_t interval_ms = by_default ? DEFAULT_EXCHANGE_INTERVAL_MS : machine->sync_interval_ms;

	if (!leads(reception) || interval_ms == SYNC_AT_ENDS)
		return watch_until(machine, INT64_MAX);
	for (;;) {
		TRY(watch_until(machine, monotonic_ns() + interval_ms * NS_PER_MS));
		if (machine->allowed >= STAGE_STOPPING)
			return 0;
		TRY(by_default
			    ? exchange(reception, reception->next_cpu++ % measured_cpus(reception))
			    : lead_round(reception));
	}
}

static int stop_agent(struct reception *reception)
{
	struct far_machine *machine = reception->machine;
	struct message message;

	TRY(channel_send(&machine->channel, MSG_CLOSE, NO_NUMBERS, NO_DATA));
	if (leads(reception)) {
		TRY(lead_round(reception));
		TRY(far_machine_check_vcpus(machine, true));
		TRY(sync_stop_follower(&reception->sync));
	}
	if (machine->plan->is_host) {
		TRY(receive_description(machine, reception->response.cpu_count, true));
		/* Its third stream is a TIME_SHIFT for our own file, and our link says more. */
		TRY(channel_send(&machine->channel, MSG_CONT, NO_NUMBERS, NO_DATA));
		TRY(receive_stream(&machine->channel, NULL));
	}
	TRY(channel_expect(&machine->channel, &message, STEP_PATIENCE_NS));
	return message.id == MSG_CLOSE_RESP ? 0 : message_unexpected(&message);
}

/* The agent does nothing until its port for the clocks is connected, if it has one. */
static int await_start(struct far_machine *machine)
{
	far_machine_reach(machine, STAGE_READY);
	while (machine->allowed < STAGE_READY)
		TRY(channel_await_wake(&machine->channel));
	return 0;
}

static int control_agent(struct reception *reception)
{
	struct far_machine *machine = reception->machine;
	const char *protocol = reception->response.protocol;

	if (protocol[0] && !streq(protocol, "ptp"))
		return fail(EPROTO, "it has chosen a way to compare clocks that we did not offer");
	machine->companion.link.clocks.far_clock = clock_find(far_machine_stock_clock(machine));
	TRY(companion_save_link(&machine->companion));
	TRY(start_threads(reception));
	TRY(await_start(machine));
	TRY(start_sync(reception));
	if (receive_description(machine, reception->response.cpu_count, !machine->plan->is_host) <
	    0)
		return error_code() != -ECONNRESET
			       ? error_code()
			       : fail(ECONNRESET,
				      "trace-cmd's agent has refused the flags; its own output says why");
	TRY(start_intake(reception));
	TRY(lead_round(reception));
	TRY(watch_until(machine, monotonic_ns() + SETTLING_NS));
	far_machine_reach(machine, STAGE_TRACING);
	TRY(watch_agent(reception));
	return stop_agent(reception);
}

int receive_from_stock_agent(struct far_machine *machine, const struct message *response)
{
	struct reception reception = {
		.machine = machine,
		.intake = { .companion = &machine->companion, .control = &machine->channel },
	};
	struct saved_error first = {};

	error_keep_first(&first, thread_pool_init(&reception.sync_pool) ?: channel_init(&reception.sync, machine->channel.timeout_ns,
					      machine->channel.cancel_fd)
					 ?: trace_response_decode(response, &reception.response)
					 ?: control_agent(&reception));
	error_keep_first(&first, page_intake_finish(&reception.intake, first.code));
	shutdown(reception.sync.in, SHUT_RDWR);
	thread_pool_stop(&reception.sync_pool);
	worker_join(&reception.follower);
	thread_pool_free(&reception.sync_pool);
	channel_close(&reception.sync);
	ports_free(&reception.response.ports);
	return error_restore(&first);
}

static int offer_ports(struct far_machine *machine, const struct greeting *greeting,
		       struct page_fds *listeners)
{
	AUTO_BUFFER out = { .big_endian = true };
	AUTO_PORTS ports = {};
	uint32_t port = 0;

	for (uint32_t cpu = 0; cpu < greeting->cpu_count; cpu++) {
		TRY(page_fds_add(listeners, socket_listen_beside(&machine->channel,
								 greeting->uses_stream ? SOCK_STREAM
										       : SOCK_DGRAM,
								 &port)));
		TRY(array_append(&ports.all, port));
	}
	port_list_encode(&out, &ports);
	return channel_queue(&machine->channel, &out);
}

static int listen_to_sender(struct far_machine *machine, const struct greeting *greeting,
			    struct page_intake *intake)
{
	CLEANUP(page_fds_close) struct page_fds listeners = {};
	struct message message;

	TRY(offer_ports(machine, greeting, greeting->uses_stream ? &listeners : &intake->fds));
	TRY(receive_description(machine, greeting->cpu_count, true));
	array_for_each(listener, &listeners.all)
		TRY(page_fds_add(&intake->fds, socket_accept_beside(&machine->channel, *listener)));
	page_fds_close(&listeners);
	TRY(page_intake_start(intake, &machine->helpers));
	thread_pool_begin(&machine->helpers);
	TRY(channel_expect(&machine->channel, &message, INT64_MAX / 2));
	return message.id == MSG_CLOSE ? 0 : message_unexpected(&message);
}

int receive_from_stock_sender(struct far_machine *machine, const struct greeting *greeting)
{
	struct page_intake intake = { .companion = &machine->companion,
				      .control = &machine->channel,
				      .datagram_size =
					      greeting->uses_stream ? 0 : greeting->page_size,
				      .has_no_end = !greeting->uses_stream };
	struct saved_error first = {};

	error_keep_first(&first, listen_to_sender(machine, greeting, &intake));
	error_keep_first(&first, page_intake_finish(&intake, first.code));
	return error_restore(&first);
}
