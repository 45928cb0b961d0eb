// SPDX-License-Identifier: LGPL-2.1-or-later
/* A peer's bytes, cut into messages, each of which is given to every decoder. */
#include "remote/message.h"
#include "clock/sample_log.h"
#include "file/companions.h"
#include "fuzz.h"

/* A request that is taken must mean the same once we have encoded it. */
static void decode_request(const struct message *message)
{
	CLEANUP(trace_request_free) struct trace_request request = {}, again = {};
	AUTO_BUFFER out = { .big_endian = true };
	struct message copy;

	if (trace_request_decode(message, &request) < 0)
		return;
	trace_request_encode(&out, &request);
	if (message_parse(buffer_span(&out), MESSAGE_LIMIT, &copy) <= 0 ||
	    trace_request_decode(&copy, &again) < 0 || again.trace_id != request.trace_id ||
	    again.arguments.all.count != request.arguments.all.count)
		abort();
}

static void decode_stock(const struct message *message)
{
	struct trace_response response = {};
	struct greeting greeting;
	struct sync_step step;
	AUTO_PORTS ports = {};

	decode_request(message);
	IGNORE_FAILURE(greeting_decode(message, &greeting));
	IGNORE_FAILURE(port_list_decode(message, &ports));
	IGNORE_FAILURE(sync_step_decode(message, &step));
	IGNORE_FAILURE(trace_response_decode(message, &response));
	ports_free(&response.ports);
}

static void decode_ours(const struct message *message)
{
	struct cursor cursor = cursor_over(message->data, true);
	AUTO_BUFFER samples = {};
	AUTO_NAMES strings = {};
	struct vcpus vcpus = {};

	IGNORE_FAILURE(message_strings(message->data, &strings));
	IGNORE_FAILURE(
		sample_log_import(&samples, message->data, message_number(message, 1) & 1, 4));
	IGNORE_FAILURE(vcpus_decode(&cursor, &vcpus));
	array_free(&vcpus.all);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct message message;

	for (int used;
	     (used = message_parse((struct span){ data, size }, MESSAGE_LIMIT, &message)) > 0;
	     data += used, size -= used) {
		decode_stock(&message);
		decode_ours(&message);
	}
	return 0;
}
