// SPDX-License-Identifier: LGPL-2.1-or-later
/* How a trace file's bytes are reached. For the reader only. */
#pragma once

#include "file/reader.h"

/* Opens ->path, which must be a regular file. */
MUST_CHECK int descriptor_open(struct trace_file *file);
