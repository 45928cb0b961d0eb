// SPDX-License-Identifier: LGPL-2.1-or-later
/* The threads that move full pages to the spool while tracing runs. */
#pragma once

#include "base/thread_pool.h"
#include "capture/session.h"

struct drain;

/* Opens every CPU of the session's instances. The threads wait for thread_pool_begin(). */
struct drain *drain_open(struct session *session, const struct plan *plan,
			 struct thread_pool *pool);

/* Works out anew how much the disk has room for. Draining fails when that is used up. */
void drain_check_room(struct drain *drain);

/* Frees the threads that wait for a CPU which a real-time task has taken. */
void drain_check_progress(struct drain *drain);

uint64_t drain_bytes(const struct drain *drain);

/* Call thread_pool_stop() first. Accepts NULL. */
void drain_close(struct drain *drain);
