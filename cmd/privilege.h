// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "base/error.h"

/*
 * Verbs read, write and run whatever they are told to, so they may have only their user's rights.
 */
MUST_CHECK int refuse_borrowed_privilege(void);
