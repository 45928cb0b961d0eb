// SPDX-License-Identifier: LGPL-2.1-or-later
/* The description of a trace whose instances are all moved onto one clock. */
#pragma once

#include "convert/repage.h"

/* Fails if no timeline could make the trace at @path true. */
MUST_CHECK int retime_check(const char *path);

/*
 * Changes @header, a copy of that of the repager's file, to say that every instance is on the
 * timeline's clock and where its times came from, and makes the repager stamp events to match.
 */
MUST_CHECK int retime(struct trace_header *header, struct repager *repager);
