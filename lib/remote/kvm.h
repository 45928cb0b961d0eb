// SPDX-License-Identifier: LGPL-2.1-or-later
/* What KVM says of its guests' clocks and threads, in debugfs. Nothing here mounts that. */
#pragma once

#include "clock/link.h"

/* A guest's TSC read @guest between two readings of ours. */
struct cycle_bracket {
	uint64_t before, guest, after;
};

/* All zeroes is one that has not been found. */
struct kvm_guest {
	char *directory;
	struct vcpus vcpus;
	int64_t last_look;
};

bool kvm_has_guests(void);

/*
 * Finds the one guest whose TSC fits @bracket. That depends on no name and no scheduling, and works
 * over any link. Returns whether it has just been found.
 */
bool kvm_guest_find(struct kvm_guest *guest, struct cycle_bracket bracket);

/* Looks once a second, or @now. Returns whether ->vcpus have just lost their ->held. */
bool kvm_guest_has_moved(struct kvm_guest *guest, bool now);

void kvm_guest_free(struct kvm_guest *guest);
