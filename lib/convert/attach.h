// SPDX-License-Identifier: LGPL-2.1-or-later
/* Ties together the traces of a KVM host and its guest that were recorded apart. */
#pragma once

#include "base/array.h"

/* The host's TSC is the guest's plus @offset, over @ratio / 2^@fraction_bits. */
struct vcpu_shift {
	int64_t offset, ratio, fraction_bits, time;
};

struct attach_options {
	const char *host, *guest;
	int64_t cpu_count;		 /* 0 for all that the guest's file has */
	ARRAY(struct vcpu_shift) shifts; /* by vCPU; the last is for all the rest too */
	ARRAY(int32_t) threads;		 /* the host's, which ran the vCPUs */
};

/* Each file is replaced whole, or not at all. */
MUST_CHECK int attach_guest(const struct attach_options *options);
