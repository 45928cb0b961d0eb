// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes trace.dat v6 or v7, with our tails and checksums, in constant memory. */
#pragma once

#include "file/reader.h"

/* Fails, saying what, if the header's version cannot hold what it describes. */
MUST_CHECK int trace_check_writable(const struct trace_header *header);

/*
 * Writes what trace-cmd sends over a network: a trace up to the end of its options, which has no
 * instance yet, and nothing of our extension. In version 7 the options are its last section.
 */
MUST_CHECK int trace_write_description(int fd, const char *what, const struct trace_header *header,
				       const struct trace_source *source);

/* @fd is an empty file that can seek. @what names it in messages. */
MUST_CHECK int trace_write(int fd, const char *what, const struct trace_header *header,
			   const struct trace_source *source);
