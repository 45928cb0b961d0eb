// SPDX-License-Identifier: LGPL-2.1-or-later
/* The part of setup_check() for -l, -n, -g and --module. No mistake may widen a filter. */
#pragma once

#include "setup/setup.h"

MUST_CHECK int setup_check_functions(struct setup *setup, struct setup_instance *instance);

/* After that has been called for every instance. */
MUST_CHECK int setup_finish_functions(struct setup *setup);
