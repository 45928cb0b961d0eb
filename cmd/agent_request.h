// SPDX-License-Identifier: LGPL-2.1-or-later
/* Carries out what a controller asks of an agent. Its flags are the only ones that a peer has. */
#pragma once

#include "remote/sender.h"

/* A peer that @has_logged_in could have run anything, so it may also name a cgroup. */
MUST_CHECK int agent_record(struct sender *sender, bool has_logged_in);
