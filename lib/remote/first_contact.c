// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/first_contact.h"

#include <fcntl.h>
#include <paths.h>
#include <sys/wait.h>

#include "base/endian.h"
#include "base/monotonic.h"
#include "capture/exit_status.h"
#include "remote/sockets.h"

/* trace-cmd's agent takes a word that is no flag for a command, and refuses to run any. */
#define REFUSED_BY_STOCK "needs-ticktrace"
#define ROOM_FOR_ARGUMENTS (STOCK_MESSAGE_LIMIT - 128)

static int add_stock_arguments(const struct far_machine *machine, struct names *arguments)
{
	size_t size = 0;

	if (machine->inbox)
		return fail(ENOTSUP, "it does not send events as they happen");
	TRY(far_plan_stock_arguments(machine->plan, far_machine_stock_clock(machine), arguments));
	array_for_each(argument, &arguments->all)
		size += strlen(*argument) + 1;
	return size > ROOM_FOR_ARGUMENTS
		       ? fail(E2BIG, "it takes only %d bytes of flags", ROOM_FOR_ARGUMENTS)
		       : 0;
}

/* If trace-cmd could not do as planned, @unfit says why, and it is asked for nothing. */
static int send_request(struct far_machine *machine, struct saved_error *unfit)
{
	CLEANUP(trace_request_free)
	struct trace_request request = { .trace_id = machine->companion.link.controller_id,
					 .cpu_count = machine->companion.session->state.cpu_count,
					 .is_proxy = machine->plan->is_host,
					 .has_fifos = machine->fifos.all.count };
	AUTO_BUFFER out = { .big_endian = true };

	error_keep_first(unfit, add_stock_arguments(machine, &request.arguments));
	if (unfit->code) {
		names_free(&request.arguments);
		TRY(names_add(&request.arguments, REFUSED_BY_STOCK));
	} else if (machine->sync_interval_ms != SYNC_NEVER) {
		TRY(names_add(&request.protocols, "ptp"));
	}
	trace_request_encode(&out, &request);
	return channel_queue(&machine->channel, &out);
}

static int talk_over_socket(struct far_machine *machine, bool may_use_fifos)
{
	const struct address *address = &machine->plan->address;
	int fd = socket_connect(address, &machine->channel);
	struct saved_error unfit = {};
	struct message answer;

	TRY(fd);
	channel_attach(&machine->channel, fd, fd);
	if (may_use_fifos && address->transport == OVER_VSOCK && !machine->plan->is_host)
		fifos_open_on_host(machine->name, &machine->fifos);
	TRY(send_request(machine, &unfit));
	int status = channel_expect(&machine->channel, &answer, machine->channel.timeout_ns);

	if (status == 0 && answer.id == MSG_HELLO)
		return receive_ours(machine);
	if (status == 0 && !unfit.code)
		return receive_from_stock_agent(machine, &answer);
	if (status == 0)
		return fail(ENOTSUP, "its agent is trace-cmd's, and %s", unfit.message);
	if (status != -ECONNRESET && status != -EPIPE)
		return status;
	return fail(ECONNRESET,
		    "its agent has turned us away: it may be busy, serve another address, or %s%s",
		    unfit.code ? "be trace-cmd's, and " : "dislike the flags", unfit.message);
}

/* A login script may print before the agent does. */
static int await_hello(struct far_machine *machine, bool may_prompt)
{
	int64_t deadline = may_prompt ? INT64_MAX : monotonic_ns() + STEP_PATIENCE_NS;
	uint8_t start[8];
	struct message message;

	store_u32(start, MESSAGE_HEADER_SIZE + sizeof(uint64_t), true);
	store_u32(start + 4, MSG_HELLO, true);
	for (int found = 0; !found;) {
		if (monotonic_ns() > deadline)
			return fail(ETIMEDOUT, "no agent has answered over ssh");
		found = channel_skip_to(&machine->channel, (struct span){ start, sizeof(start) },
					monotonic_ns() + HEARTBEAT_NS);
		TRY(found);
		ssh_relay_errors(&machine->ssh, machine->name);
	}
	return channel_expect(&machine->channel, &message, machine->channel.timeout_ns);
}

static int log_in(struct far_machine *machine, bool may_prompt)
{
	int fd = ssh_start(&machine->ssh, &machine->plan->address,
			   machine->plan->program ?: "ticktrace");
	struct saved_error unfit = {};

	TRY(fd);
	channel_attach(&machine->channel, fd, fd);
	TRY(send_request(machine, &unfit));
	return await_hello(machine, may_prompt);
}

static int explain_login(struct far_machine *machine)
{
	struct saved_error cause = error_save();

	channel_hang_up(&machine->channel);
	int status = ssh_end(&machine->ssh, machine->name);

	if (status <= 0 || !WIFEXITED(status) || cause.code == -EINTR)
		return error_restore(&cause);
	if (WEXITSTATUS(status) == EXIT_CANNOT_START)
		return fail(
			ENOENT,
			"it has no program %s; install ticktrace there, or give --remote-program",
			machine->plan->program ?: "ticktrace in its PATH");
	return fail(ECONNREFUSED, "ssh has exited with status %d before an agent answered",
		    WEXITSTATUS(status));
}

/* Two that ask for a password at once would garble each other. */
static int talk_over_ssh(struct far_machine *machine)
{
	static pthread_mutex_t terminal = PTHREAD_MUTEX_INITIALIZER;
	AUTO_CLOSE int tty = open(_PATH_TTY, O_RDONLY | O_CLOEXEC);

	if (tty >= 0)
		pthread_mutex_lock(&terminal);
	int status = log_in(machine, tty >= 0);

	if (tty >= 0)
		pthread_mutex_unlock(&terminal);
	return status < 0 ? explain_login(machine) : receive_ours(machine);
}

int far_machine_run(struct far_machine *machine, bool may_use_fifos)
{
	struct saved_error failure = {};

	error_keep_first(&failure, machine->plan->address.transport == OVER_SSH
					   ? talk_over_ssh(machine)
					   : talk_over_socket(machine, may_use_fifos));
	channel_hang_up(&machine->channel);
	ssh_end(&machine->ssh, machine->name);
	return error_restore(&failure);
}
