// SPDX-License-Identifier: LGPL-2.1-or-later
/* Instances whose memory outlasts a reboot. */
#pragma once

#include "tracefs/kernel.h"

/*
 * If @instance holds the events of an earlier boot, appends where that boot had its code, as
 * file/last_boot.h describes it. Otherwise it appends nothing.
 */
MUST_CHECK int persistent_last_boot(const char *instance, struct buffer *info);

/* A backup of a persistent instance can only be read. */
static inline bool instance_is_read_only(const char *instance)
{
	return kernel_has(instance, "last_boot_info") && !kernel_has(instance, "tracing_on");
}
