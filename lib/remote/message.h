// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The messages between machines. All have trace-cmd's frame: a size, an id, the size of a fixed
 * part, that part, and data. Ours are sent only once both sides are known to be ticktrace.
 * docs/protocol.md has them all. Nothing here trusts a size or a count.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/names.h"

#define MESSAGE_HEADER_SIZE 12
#define STOCK_MESSAGE_LIMIT 8192
#define MESSAGE_LIMIT (1U << 20)
#define MESSAGE_DATA_LIMIT (128U << 10) /* that we send at once */
#define ARGUMENT_LIMIT 16384
#define PROTOCOL_VERSION 1

enum message_id {
	MSG_CLOSE,
	MSG_TINIT,
	MSG_RINIT,
	MSG_SEND_DATA,
	MSG_FIN_DATA,
	MSG_NOT_SUPP,
	MSG_TRACE_REQ,
	MSG_TRACE_RESP,
	MSG_CLOSE_RESP,
	MSG_TIME_SYNC,
	MSG_TRACE_PROXY,
	MSG_CONT,

	/* The fixed part of ours is numbers of 8 bytes, which the comments name before the data. */
	MSG_HELLO = 0x7400, /* version */
	MSG_PLAN,	    /* timeout, flush interval; arguments */
	MSG_REACHED,	    /* stage */
	MSG_PROCEED,	    /* stage */
	MSG_PING,	    /* number, TSC, 0, 0 */
	MSG_PONG,	    /* number, TSC, heard, answered */
	MSG_DESCRIPTION,    /* whether it is the last piece; the piece */
	MSG_PAGES,	    /* instance, CPU; bytes */
	MSG_SAMPLES,	    /* ; a sampler's log */
	MSG_FLUSHED,	    /* ; names of tasks */
	MSG_LOG,	    /* level; text */
	MSG_VCPUS,	    /* ; as a link has them */
	MSG_END,	    /* errno; text */
	MSG_ALIVE,
};

struct message {
	uint32_t id;
	struct span fixed, data;
};

/* Returns the size of the message that @bytes start with, or 0 if it has not arrived whole. */
MUST_CHECK int message_parse(struct span bytes, size_t limit, struct message *message);

/* Appends one to @out, which must be big-endian. */
void message_encode(struct buffer *out, uint32_t id, struct span fixed, struct span data);

/* A number of one of ours. One that is missing is 0. */
uint64_t message_number(const struct message *message, size_t index);

/* Fails for a message that has come at the wrong moment. */
MUST_CHECK int message_unexpected(const struct message *message);

/* Adds each of the strings that @data holds. */
MUST_CHECK int message_strings(struct span data, struct names *into);

struct ports {
	ARRAY(uint32_t) all;
};

void ports_free(struct ports *ports);

#define AUTO_PORTS CLEANUP(ports_free) struct ports

/* TINIT: a sender greets a listener. */
struct greeting {
	uint32_t cpu_count, page_size;
	bool uses_stream; /* for its pages, instead of datagrams */
	bool is_ticktrace;
};

void greeting_encode(struct buffer *out, const struct greeting *greeting, bool over_vsock);
MUST_CHECK int greeting_decode(const struct message *message, struct greeting *greeting);

/* RINIT: the listener's ports. */
void port_list_encode(struct buffer *out, const struct ports *ports);
MUST_CHECK int port_list_decode(const struct message *message, struct ports *ports);

/* TRACE_REQ or TRACE_PROXY: a controller asks an agent. */
struct trace_request {
	uint64_t trace_id;
	uint32_t cpu_count; /* of a guest that asks its host */
	bool is_proxy, has_fifos, is_ticktrace;
	struct names arguments, protocols;
};

void trace_request_free(struct trace_request *request);
void trace_request_encode(struct buffer *out, const struct trace_request *request);
MUST_CHECK int trace_request_decode(const struct message *message, struct trace_request *request);

#define SYNC_NAME_SIZE 16

/* TRACE_RESP. */
struct trace_response {
	uint64_t trace_id;
	uint32_t cpu_count, page_size, sync_port;
	bool has_fifos;
	char protocol[SYNC_NAME_SIZE + 1]; /* "" for none */
	struct ports ports;
};

void trace_response_encode(struct buffer *out, const struct trace_response *response);
MUST_CHECK int trace_response_decode(const struct message *message,
				     struct trace_response *response);

/* TIME_SYNC. */
struct sync_step {
	char protocol[SYNC_NAME_SIZE + 1];
	uint32_t step;
	struct span data;
};

void sync_step_encode(struct buffer *out, const char *protocol, uint32_t step, struct span data);
MUST_CHECK int sync_step_decode(const struct message *message, struct sync_step *step);
