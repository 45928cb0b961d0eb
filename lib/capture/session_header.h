// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds the header of a session's file: its instances, and options such as the calibration. */
#pragma once

#include "capture/session.h"
#include "file/header.h"

/*
 * Adds the top level and the instances, with their clocks and every CPU. A top level that was not
 * recorded is empty, and like the first instance, so that it adds no second clock or page size.
 */
MUST_CHECK int session_start_header(const struct session *session, struct trace_header *header);

bool session_header_has_one_clock(const struct trace_header *header);

/* The session's instance that the header has at @index, or NULL for that empty top level. */
const struct session_instance *session_instance_at(const struct session *session,
						   const struct trace_header *header, size_t index);

/* The instance whose page layout is the file's. */
const struct session_instance *session_model_instance(const struct session *session);

/* Adds the options, but for losses. */
MUST_CHECK int session_add_options(const struct session *session, struct trace_header *header);
