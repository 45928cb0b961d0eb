// SPDX-License-Identifier: LGPL-2.1-or-later
/* The FIFOs through which a guest's virtio ports reach its host. They are trace-cmd's. */
#pragma once

#include "base/array.h"

/* One for each CPU. */
struct page_fds {
	ARRAY(int) all;
};

/* Adds @fd, or passes it on if it is a failure. */
MUST_CHECK int page_fds_add(struct page_fds *fds, int fd);
void page_fds_close(struct page_fds *fds);

/* On the host: opens those that the guest has, and drops what an earlier run left in them. */
void fifos_open_on_host(const char *guest, struct page_fds *fds);

/* In the guest: opens a port for every CPU, or none. */
bool fifos_open_in_guest(uint32_t cpu_count, struct page_fds *fds);

struct fifo_options {
	const char *guest;
	int64_t cpu_count; /* 0 to ask libvirt */
	mode_t mode;
	gid_t group; /* or -1 */
	bool attach; /* add them to the libvirt domain */
};

MUST_CHECK int fifos_create(const struct fifo_options *options);
