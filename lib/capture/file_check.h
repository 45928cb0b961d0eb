// SPDX-License-Identifier: LGPL-2.1-or-later
/* Whether the file that a plan asks for can describe the instances that it will have. */
#pragma once

#include "capture/session.h"
#include "setup/setup.h"

/* As they will be once the set-up is applied. */
int file_check_setup(const struct setup *setup);

/* As they are. */
int file_check_session(const struct session *session, const struct plan *plan);
