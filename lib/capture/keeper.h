// SPDX-License-Identifier: LGPL-2.1-or-later
/* The keeper's side of command.h. It runs after a fork, so it allocates nothing. */
#pragma once

#include "base/base.h"

/*
 * Sends @command's pid and later its wait status to @channel, each as an int. Leaves when a byte
 * arrives there, and ends all its descendants first if the channel is closed instead.
 */
__attribute__((noreturn)) void keeper_run(int channel, pid_t command, int maps_fd,
					  bool maps_of_children);
