// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/message.h"

#include <stdio.h>

#include "base/cursor.h"
#include "base/endian.h"
#include "base/parse.h"
#include "base/span.h"
#include "file/dat.h"

#define FLAG_FIFOS 1
#define OUR_OPTION "ticktrace"

enum {
	PARAMETER_ARGUMENTS = 0,
	PARAMETER_PROTOCOLS = 1,
	PARAMETER_TICKTRACE = 0x7400,
};

int message_parse(struct span bytes, size_t limit, struct message *message)
{
	struct cursor cursor = cursor_over(bytes, true);
	uint32_t size = cursor_uint(&cursor, 4), id = cursor_uint(&cursor, 4);
	uint32_t fixed_size = cursor_uint(&cursor, 4);

	if (cursor.overrun)
		return 0;
	if (size < MESSAGE_HEADER_SIZE || size > limit || fixed_size > size - MESSAGE_HEADER_SIZE)
		return fail(EPROTO, "it sent something that is no message of trace-cmd's or ours");
	*message = (struct message){ .id = id, .fixed = cursor_span(&cursor, fixed_size) };
	message->data = cursor_span(&cursor, size - MESSAGE_HEADER_SIZE - fixed_size);
	return cursor.overrun ? 0 : (int)size;
}

void message_encode(struct buffer *out, uint32_t id, struct span fixed, struct span data)
{
	buffer_add_uint(out, MESSAGE_HEADER_SIZE + fixed.size + data.size, 4);
	buffer_add_uint(out, id, 4);
	buffer_add_uint(out, fixed.size, 4);
	if (fixed.data)
		buffer_add(out, fixed.data, fixed.size);
	if (data.data)
		buffer_add(out, data.data, data.size);
}

static void encode_parts(struct buffer *out, uint32_t id, const struct buffer *fixed,
			 const struct buffer *data)
{
	message_encode(out, id, buffer_span(fixed), buffer_span(data));
	out->failed |= fixed->failed || data->failed;
}

uint64_t message_number(const struct message *message, size_t index)
{
	return index < message->fixed.size / 8 ? load_u64(message->fixed.data + 8 * index, true)
					       : 0;
}

int message_unexpected(const struct message *message)
{
	if (message->id == MSG_NOT_SUPP)
		return fail(EPROTO, "it does not support what we sent");
	return fail(EPROTO, "it sent message %u at the wrong moment", message->id);
}

static int malformed(const struct message *message)
{
	return fail(EPROTO, "its message %u is malformed", message->id);
}

int message_strings(struct span data, struct names *into)
{
	for (struct cursor cursor = cursor_over(data, true); cursor_left(&cursor);) {
		const char *text = cursor_string(&cursor);

		if (cursor.overrun)
			return fail(EPROTO, "it sent a string that has no end");
		if (into->all.count == ARGUMENT_LIMIT)
			return fail(E2BIG, "it sent more strings than the limit of %d",
				    ARGUMENT_LIMIT);
		TRY(names_add(into, text));
	}
	return 0;
}

static int check_sizes(uint32_t cpu_count, uint32_t page_size)
{
	if (!cpu_count || cpu_count > CPU_LIMIT)
		return fail(EPROTO, "it claims %u CPUs, and the limit is %d", cpu_count, CPU_LIMIT);
	return page_size_is_valid(page_size)
		       ? 0
		       : fail(EPROTO, "it claims pages of %u bytes, which cannot be", page_size);
}

void greeting_encode(struct buffer *out, const struct greeting *greeting, bool over_vsock)
{
	AUTO_BUFFER fixed = { .big_endian = true };
	AUTO_BUFFER data = {};

	buffer_add_uint(&fixed, greeting->cpu_count, 4);
	buffer_add_uint(&fixed, greeting->page_size, 4);
	buffer_add_uint(&fixed, 1 + greeting->uses_stream, 4);
	if (greeting->uses_stream)
		buffer_add_string(&data, over_vsock ? "vsock" : "tcp");
	buffer_add_string(&data, OUR_OPTION);
	encode_parts(out, MSG_TINIT, &fixed, &data);
}

int greeting_decode(const struct message *message, struct greeting *greeting)
{
	struct cursor cursor = cursor_over(message->fixed, true);
	AUTO_NAMES options = {};

	if (message->id != MSG_TINIT)
		return message_unexpected(message);
	greeting->cpu_count = cursor_uint(&cursor, 4);
	greeting->page_size = cursor_uint(&cursor, 4);
	TRY(message_strings(message->data, &options));
	greeting->uses_stream = names_have(&options, "tcp") || names_have(&options, "vsock");
	greeting->is_ticktrace = names_have(&options, OUR_OPTION);
	return check_sizes(greeting->cpu_count, greeting->page_size);
}

void ports_free(struct ports *ports)
{
	array_free(&ports->all);
}

static void add_ports(struct buffer *data, const struct ports *ports)
{
	array_for_each(port, &ports->all)
		buffer_printf(data, "%u%c", *port, 0);
}

static int take_ports(const struct message *message, uint32_t count, struct ports *ports)
{
	struct cursor cursor = cursor_over(message->data, true);
	int64_t port;

	while (count--) {
		if (parse_integer(cursor_string(&cursor), 0, UINT32_MAX, &port) < 0)
			return malformed(message);
		TRY(array_append(&ports->all, (uint32_t)port));
	}
	return 0;
}

void port_list_encode(struct buffer *out, const struct ports *ports)
{
	AUTO_BUFFER fixed = { .big_endian = true };
	AUTO_BUFFER data = {};

	buffer_add_uint(&fixed, ports->all.count, 4);
	add_ports(&data, ports);
	encode_parts(out, MSG_RINIT, &fixed, &data);
}

int port_list_decode(const struct message *message, struct ports *ports)
{
	struct cursor cursor = cursor_over(message->fixed, true);

	if (message->id != MSG_RINIT)
		return message_unexpected(message);
	return take_ports(message, cursor_uint(&cursor, 4), ports);
}

void trace_request_free(struct trace_request *request)
{
	names_free(&request->arguments);
	names_free(&request->protocols);
}

static void add_parameter(struct buffer *data, uint32_t id, struct buffer *content)
{
	buffer_add_uint(data, id, 4);
	buffer_add_uint(data, content->size, 4);
	buffer_add(data, content->data, content->size);
	data->failed |= content->failed;
	content->size = 0;
}

void trace_request_encode(struct buffer *out, const struct trace_request *request)
{
	AUTO_BUFFER fixed = { .big_endian = true };
	AUTO_BUFFER data = { .big_endian = true };
	AUTO_BUFFER content = { .big_endian = true };

	buffer_add_uint(&fixed, request->has_fifos ? FLAG_FIFOS : 0, 4);
	buffer_add_uint(&fixed, 0, 4);
	buffer_add_uint(&fixed, request->trace_id, 8);
	if (request->is_proxy)
		buffer_add_uint(&fixed, (uint64_t)request->cpu_count << 32, 8);
	buffer_add_uint(&content, request->arguments.all.count, 4);
	array_for_each(argument, &request->arguments.all)
		buffer_add_string(&content, *argument);
	add_parameter(&data, PARAMETER_ARGUMENTS, &content);
	array_for_each(protocol, &request->protocols.all)
		buffer_add_string(&content, *protocol);
	buffer_add_string(&content, "");
	add_parameter(&data, PARAMETER_PROTOCOLS, &content);
	buffer_add_uint(&content, PROTOCOL_VERSION, 4);
	add_parameter(&data, PARAMETER_TICKTRACE, &content);
	encode_parts(out, request->is_proxy ? MSG_TRACE_PROXY : MSG_TRACE_REQ, &fixed, &data);
}

static int take_parameters(const struct message *message, struct trace_request *request)
{
	for (struct cursor cursor = cursor_over(message->data, true); cursor_left(&cursor);) {
		uint32_t id = cursor_uint(&cursor, 4);
		struct span content = cursor_span(&cursor, cursor_uint(&cursor, 4));

		if (cursor.overrun)
			return malformed(message);
		if (id == PARAMETER_ARGUMENTS)
			TRY(message_strings(span_from(content, 4), &request->arguments));
		if (id == PARAMETER_PROTOCOLS)
			TRY(message_strings(content, &request->protocols));
		request->is_ticktrace |= id == PARAMETER_TICKTRACE;
	}
	return 0;
}

int trace_request_decode(const struct message *message, struct trace_request *request)
{
	struct cursor cursor = cursor_over(message->fixed, true);

	if (message->id != MSG_TRACE_REQ && message->id != MSG_TRACE_PROXY)
		return message_unexpected(message);
	request->is_proxy = message->id == MSG_TRACE_PROXY;
	request->has_fifos = cursor_uint(&cursor, 4) & FLAG_FIFOS;
	cursor_span(&cursor, 4);
	request->trace_id = cursor_uint(&cursor, 8);
	request->cpu_count = request->is_proxy ? cursor_uint(&cursor, 4) : 1;
	if (cursor.overrun)
		return malformed(message);
	TRY(check_sizes(request->cpu_count, PAGE_SIZE_LEAST));
	return take_parameters(message, request);
}

static void add_protocol(struct buffer *fixed, const char *name)
{
	buffer_add_text(fixed, name);
	buffer_fill(fixed, 0, SYNC_NAME_SIZE - strlen(name));
}

static void take_protocol(struct cursor *cursor, char name[SYNC_NAME_SIZE + 1])
{
	struct span field = span_until_nul(cursor_span(cursor, SYNC_NAME_SIZE));

	snprintf(name, SYNC_NAME_SIZE + 1, "%.*s", (int)field.size,
		 field.size ? (const char *)field.data : "");
}

void trace_response_encode(struct buffer *out, const struct trace_response *response)
{
	AUTO_BUFFER fixed = { .big_endian = true };
	AUTO_BUFFER data = {};

	buffer_add_uint(&fixed, response->has_fifos ? FLAG_FIFOS : 0, 4);
	buffer_add_uint(&fixed, response->cpu_count, 4);
	buffer_add_uint(&fixed, response->page_size, 4);
	buffer_add_uint(&fixed, response->trace_id, 8);
	add_protocol(&fixed, response->protocol);
	buffer_add_uint(&fixed, response->sync_port, 4);
	add_ports(&data, &response->ports);
	encode_parts(out, MSG_TRACE_RESP, &fixed, &data);
}

int trace_response_decode(const struct message *message, struct trace_response *response)
{
	struct cursor cursor = cursor_over(message->fixed, true);

	if (message->id != MSG_TRACE_RESP)
		return message_unexpected(message);
	response->has_fifos = cursor_uint(&cursor, 4) & FLAG_FIFOS;
	response->cpu_count = cursor_uint(&cursor, 4);
	response->page_size = cursor_uint(&cursor, 4);
	response->trace_id = cursor_uint(&cursor, 8);
	take_protocol(&cursor, response->protocol);
	response->sync_port = cursor_uint(&cursor, 4);
	if (cursor.overrun)
		return malformed(message);
	TRY(check_sizes(response->cpu_count, response->page_size));
	return take_ports(message, response->cpu_count, &response->ports);
}

void sync_step_encode(struct buffer *out, const char *protocol, uint32_t step, struct span data)
{
	AUTO_BUFFER fixed = { .big_endian = true };

	add_protocol(&fixed, protocol);
	buffer_add_uint(&fixed, step, 4);
	message_encode(out, MSG_TIME_SYNC, buffer_span(&fixed), data);
	out->failed |= fixed.failed;
}

int sync_step_decode(const struct message *message, struct sync_step *step)
{
	struct cursor cursor = cursor_over(message->fixed, true);

	if (message->id != MSG_TIME_SYNC)
		return message_unexpected(message);
	take_protocol(&cursor, step->protocol);
	step->step = cursor_uint(&cursor, 4);
	step->data = message->data;
	return cursor.overrun ? malformed(message) : 0;
}
