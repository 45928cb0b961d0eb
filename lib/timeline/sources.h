// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opens the files of a timeline: each input once, and then the companions that those list. */
#pragma once

#include "timeline/timeline.h"

MUST_CHECK int sources_open(struct timeline *timeline, const struct timeline_options *options);
void sources_close(struct timeline *timeline);
