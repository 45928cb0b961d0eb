// SPDX-License-Identifier: LGPL-2.1-or-later
/* The flags that shape an event's line. They fill a struct print_options. */
#pragma once

#include "text/print_options.h"
#include "verb.h"

extern const struct flag layout_flags[];

void layout_free(struct print_options *options);

/* For programs that run us and cannot add a flag. Call it before the flags, which override it. */
MUST_CHECK int layout_from_environment(struct print_options *options);
