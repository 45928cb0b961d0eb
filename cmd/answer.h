// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include "base/buffer.h"

/* Writes @text to @path, whole or not at all; or to standard output if @path is NULL or "-". */
int write_answer(const struct buffer *text, const char *path);

/* Writes @text to standard output, and empties it. */
int drain_answer(struct buffer *text);

/* Fails now, and not after a long recording, if write_answer() could not make @path. */
int check_answer_path(const char *path);
