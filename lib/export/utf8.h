// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "base/buffer.h"

/* Appends @text as valid UTF-8, mending bytes the way json_add_string() does. */
void utf8_add_text(struct buffer *out, struct span text);
