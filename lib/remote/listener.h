// SPDX-License-Identifier: LGPL-2.1-or-later
/* Receives one trace from `record -N` or `record -V`, ours or trace-cmd's. */
#pragma once

#include "capture/recording.h"

/* What precedes the messages. Each ends with its NUL, but for the first and the last. */
#define LISTENER_NAME "tracecmd"
#define SENDER_VERSION "-1V3"
#define LISTENER_VERSION "V3"
#define SENDER_MAGIC "766679\0"
#define LISTENER_CONSENT "OK"

struct listener_options {
	const char *directory, *prefix; /* the file is DIRECTORY/PREFIX.HOST:PORT.dat */
	int64_t timeout_ns;
	int cancel_fd;
};

/* The file for a @sender, for the caller to free; or NULL. */
char *listener_path(const struct listener_options *options, const char *sender);

/* It closes @connection. What has arrived is written even after a failure. */
MUST_CHECK int listener_receive(int connection, const struct listener_options *options,
				struct recording_result *result);
