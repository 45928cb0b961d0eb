// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a file says of where it comes from. */
#pragma once

#include "file/reader.h"

/* The kernel's id for the boot, which only our recorder stores; or NULL. */
const char *header_boot_id(const struct trace_header *header);

/* The id of the recording, which its parts keep; or 0. Old versions of trace-cmd store none. */
uint64_t header_trace_id(const struct trace_header *header);

/* The host name in the file's uname. It is empty if there is none. */
struct span header_host_name(const struct trace_header *header);

/*
 * Gives @header a trace id unless it has one. The id is made from the contents of @origin, so all
 * that is ever cut from one file has the same.
 */
MUST_CHECK int header_need_trace_id(struct trace_header *header, const struct trace_file *origin);
