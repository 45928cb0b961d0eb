// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reaches a machine's agent, and finds out whether that is ours or trace-cmd's. */
#pragma once

#include "remote/far_machine.h"

/* Returns when the machine's part in the recording is over, and has then hung up. */
MUST_CHECK int far_machine_run(struct far_machine *machine, bool may_use_fifos);
