// SPDX-License-Identifier: LGPL-2.1-or-later
/* The little of the protocol buffers wire format that a writer of Perfetto traces needs. */
#pragma once

#include "base/buffer.h"

/* Any integer type but sint and fixed. A negative value is given with its sign extended. */
void proto_add_integer(struct buffer *out, unsigned number, uint64_t value);

/* As valid UTF-8, which parsers demand of a string. */
void proto_add_string(struct buffer *out, unsigned number, struct span text);

/* What is appended between these two is a nested message. The first gives the second its @start. */
size_t proto_begin(struct buffer *out, unsigned number);
void proto_end(struct buffer *out, size_t start);
