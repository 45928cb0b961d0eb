// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * This folder records other machines. A controller (this header) asks an agent on each of them to
 * trace, takes them through the recording's stages together, compares their clocks with its own,
 * and keeps what they send as its session's companions. An agent's recording has a sender
 * (sender.h) in place of a file. So has `record -N`, which sends to a listener (listener.h). A
 * server (server.h) gives each connection to an agent or a listener a process of its own.
 *
 * The other side may be trace-cmd. docs/machines.md is the manual, and docs/protocol.md has the
 * messages.
 */
#pragma once

#include "capture/destination.h"
#include "remote/far_machine.h"

/* All zeroes is no machine. */
struct controller_options {
	ARRAY(struct far_plan) machines;
	bool has_sync_interval;
	int64_t sync_interval_ms; /* SYNC_NEVER, SYNC_AT_ENDS or more */
	int64_t timeout_ns;	  /* 0 for the default */
	bool no_fifos;
};

void controller_options_free(struct controller_options *options);

struct controller;

/*
 * Makes the recording for @destination one of those machines too. The start gives up once
 * @cancel_fd is readable. @options must outlast the controller.
 */
struct controller *controller_attach(const struct controller_options *options,
				     struct destination *destination, int cancel_fd);

/* For a live reader, once it is opened: the machines, and NULL after the last. */
struct far_machine *controller_machine(const struct controller *controller, size_t index);

/* After the recording: fails, naming them, if any machine was lost. Accepts NULL. */
MUST_CHECK int controller_check(const struct controller *controller);

/* Accepts NULL. */
void controller_free(struct controller *controller);
