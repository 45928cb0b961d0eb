// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Other users and other containers cannot see our journals, but all see the same tracefs. So a
 * recording also holds a lock in each of its instances.
 */
#pragma once

#include "tracefs/kernel.h"

struct instance_lock {
	int fd;
	char *instance;
};

struct instance_locks {
	ARRAY(struct instance_lock) all;
};

/* These fail with -EBUSY if someone else holds it. An instance that does not exist has no lock. */
MUST_CHECK int instance_lock_take(struct instance_locks *locks, const char *instance);
MUST_CHECK int instance_lock_check(const char *instance);

void instance_locks_release(struct instance_locks *locks);
