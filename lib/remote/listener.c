// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/listener.h"

#include "base/file_limit.h"
#include "remote/far_machine.h"
#include "remote/sockets.h"

#define VERSION_TRIES 4

static int send_bytes(struct channel *channel, const char *bytes, size_t size)
{
	return channel_queue(channel, &(struct buffer){ .data = (uint8_t *)bytes, .size = size });
}

static int agree_on_version(struct channel *channel)
{
	char version[sizeof(SENDER_VERSION)], magic[sizeof(SENDER_MAGIC)];

	TRY(send_bytes(channel, LISTENER_NAME, strlen(LISTENER_NAME)));
	for (int tries = 0; tries < VERSION_TRIES; tries++) {
		TRY(channel_take_bytes(channel, version, sizeof(version)));
		if (memcmp(version, SENDER_VERSION, strlen("-1V")) != 0)
			break;
		TRY(send_bytes(channel, LISTENER_VERSION, sizeof(LISTENER_VERSION)));
		if (memcmp(version, SENDER_VERSION, sizeof(version)) != 0)
			continue;
		TRY(channel_take_bytes(channel, magic, sizeof(magic)));
		if (memcmp(magic, SENDER_MAGIC, sizeof(magic)) != 0)
			break;
		return send_bytes(channel, LISTENER_CONSENT, strlen(LISTENER_CONSENT));
	}
	return fail(EPROTO,
		    "it does not speak version 3 of the protocol, as trace-cmd does from 2.8 on");
}

static int receive(struct far_machine *machine, struct session *session, const char *path)
{
	struct channel *channel = &machine->channel;
	struct greeting greeting;
	struct message message;

	TRY(agree_on_version(channel));
	TRY(channel_expect(channel, &message, channel->timeout_ns));
	TRY(greeting_decode(&message, &greeting));
	TRY(session_begin_receiving(session, path));
	TRY(companion_create(&machine->companion, session, NULL));
	if (!greeting.is_ticktrace)
		return receive_from_stock_sender(machine, &greeting);
	TRY(channel_send(channel, MSG_HELLO, NUMBERS(PROTOCOL_VERSION), NO_DATA));
	return receive_ours(machine);
}

char *listener_path(const struct listener_options *options, const char *sender)
{
	bool is_absolute = options->prefix[0] == '/';

	return string_format("%s%s%s.%s.dat", is_absolute ? "" : options->directory,
			     is_absolute ? "" : "/", options->prefix, sender);
}

int listener_receive(int connection, const struct listener_options *options,
		     struct recording_result *result)
{
	struct endpoint sender = socket_far_end(connection);
	struct endpoint_text name = endpoint_text(&sender);
	AUTO_FREE char *path = listener_path(options, name.text);
	struct far_machine machine = { .name = name.text,
				       .sync_interval_ms = SYNC_NEVER,
				       .allowed = STAGE_TRACING,
				       .changed_fd = -1 };
	struct session session = {};

	*result = (struct recording_result){ .command_status = -1 };
	file_limit_raise();
	int status =
		thread_pool_init(&machine.helpers)
			?: channel_init(&machine.channel, options->timeout_ns, options->cancel_fd);

	channel_attach(&machine.channel, connection, connection);
	status = status ?: path ? receive(&machine, &session, path) : -ENOMEM;
	struct saved_error failure = {};

	error_keep_first(&failure, status);
	if (failure.code && machine.companion.description)
		companion_note(&machine.companion, "%s: %s; its later events are missing",
			       name.text, failure.message);
	far_machine_free(&machine);
	file_limit_restore();
	return session_finish(&session, UNDO_ALL, error_restore(&failure), NULL, result);
}
