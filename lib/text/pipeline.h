// SPDX-License-Identifier: LGPL-2.1-or-later
/* Runs a sequence to its end on several threads, and writes its lines in order. */
#pragma once

#include "text/sequence.h"

MUST_CHECK int pipeline_run(struct sequence *sequence, int fd);
