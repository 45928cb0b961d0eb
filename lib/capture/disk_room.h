// SPDX-License-Identifier: LGPL-2.1-or-later
/* How much a session may drain before its file would no longer fit on the disk. */
#pragma once

#include "capture/session.h"

/* In bytes, after @spooled. Not above 0 when the disk is full. */
int64_t disk_room_left(const struct session *session, uint64_t spooled);

/* The room that @spooled bytes are expected to take in a file, at most. */
uint64_t disk_room_for_data(const struct session *session, uint64_t spooled);

/* Fails with -ENOSPC if @size more bytes in @directory would leave the session no room. */
MUST_CHECK int disk_room_check_other(const struct session *session, uint64_t spooled,
				     const char *directory, uint64_t size);

/* Fails with -ENOSPC, naming the fuller of the spool's disk and the file's. */
MUST_CHECK int disk_room_fail(const struct session *session);
