// SPDX-License-Identifier: LGPL-2.1-or-later
/* What libvirt knows of a guest, through its program virsh. */
#pragma once

#include "base/base.h"

MUST_CHECK int libvirt_find_cid(const char *domain, uint32_t *cid);
MUST_CHECK int libvirt_count_cpus(const char *domain, int64_t *count);

/* Adds a virtio port to the domain's configuration. @path is its FIFOs' less the suffix. */
MUST_CHECK int libvirt_attach_pipe(const char *domain, const char *path, const char *port);
