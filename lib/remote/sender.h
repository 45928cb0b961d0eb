// SPDX-License-Identifier: LGPL-2.1-or-later
/* Sends a recording to another machine: to the controller that asked for it, or to a listener. */
#pragma once

#include "capture/destination.h"
#include "remote/address.h"
#include "remote/channel.h"
#include "setup/plan.h"

struct sender;

struct agent_options {
	int64_t timeout_ns;
	int cancel_fd;
	bool is_proxy; /* it serves a guest of this machine, and nobody else */
};

/* Reads a controller's request. It closes the files in any case. Warnings go there from now on. */
struct sender *sender_accept(int in, int out, const struct agent_options *options);

/* What the controller asks for, as the arguments of `record`. */
const struct names *sender_arguments(const struct sender *sender);

/* It connects once there is something to send. trace-cmd gets datagrams unless @wants_tcp. */
struct sender *sender_for_listener(const struct address *listener, bool wants_tcp,
				   int64_t timeout_ns, int cancel_fd);

/* Makes it the destination. Fails if the other side cannot take what @plan would give. */
MUST_CHECK int sender_attach(struct sender *sender, struct plan *plan,
			     struct destination *destination);

/*
 * After the recording, or in place of one: says how that went, waits until all has arrived, and
 * frees the sender. @outcome is 0 or the calling thread's last failure, which is passed on.
 */
MUST_CHECK int sender_finish(struct sender *sender, int outcome);
