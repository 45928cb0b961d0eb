// SPDX-License-Identifier: LGPL-2.1-or-later
/* Whether a destination's file can describe the instances that it is to hold. */
#pragma once

#include "capture/session.h"
#include "setup/setup.h"

/* As they will be once the set-up is applied. */
MUST_CHECK int file_check_setup(const struct setup *setup, const struct destination *destination);

/* As they are. */
MUST_CHECK int file_check_session(const struct session *session, const struct plan *plan,
				  const struct destination *destination);
