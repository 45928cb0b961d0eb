// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the same instance, and the same CPU of it, in each of the parts of a recording. */
#pragma once

#include "timeline/timeline.h"

/* Each sets ->first_part: the first for every track, and after it the second for every stream. */
MUST_CHECK int link_track_parts(struct timeline *timeline);
MUST_CHECK int link_stream_parts(struct timeline *timeline);
