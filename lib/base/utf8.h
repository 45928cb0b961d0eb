// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "base/buffer.h"

/* Appends @text as valid UTF-8, where a stray byte becomes the code point of its number. */
void utf8_add_text(struct buffer *out, struct span text);

/* The length of the valid UTF-8 sequence at the start of @text, which is not empty, or 0. */
size_t utf8_sequence_length(struct span text);

/* U+0080 to U+009F, on which a terminal acts as it does on escape sequences. */
static inline bool starts_with_c1_control(struct span text)
{
	return text.size > 1 && text.data[0] == 0xc2 && text.data[1] >= 0x80 && text.data[1] < 0xa0;
}
