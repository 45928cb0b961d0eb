// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/kvm.h"

#include <glob.h>
#include <stdio.h>

#include "base/monotonic.h"
#include "base/threads.h"
#include "clock/host_clocks.h"
#include "tracefs/kernel.h"

#define GUESTS "/sys/kernel/debug/kvm/*-*/vcpu0"

static uint64_t number_in(const char *vcpu, const char *file, uint64_t otherwise)
{
	AUTO_FREE char *text = kernel_get("", kernel_path("", "%s/%s", vcpu, file).text);

	return text ? strtoull(text, NULL, 10) : otherwise;
}

/* Before Linux 5.19 there is no file for it, but QEMU may have named its threads. */
static int32_t thread_by_name(const char *guest, size_t index)
{
	pid_t process = (pid_t)strtol(base_name(guest), NULL, 10), found = -1;
	struct thread_ids threads = {};
	char wanted[32];

	snprintf(wanted, sizeof(wanted), "CPU %zu/KVM", index);
	IGNORE_FAILURE(threads_list(process, &threads));
	array_for_each(thread, &threads.all) {
		AUTO_FREE char *name =
			kernel_get("", kernel_path("", "/proc/%d/comm", *thread).text);

		if (name && streq(name, wanted))
			found = *thread;
	}
	array_free(&threads.all);
	return found;
}

static int compare_folders(const void *left, const void *right)
{
	return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* The folders are named by APIC id, which rises with the guest's own numbers. */
static int read_vcpus(const char *guest, struct vcpus *vcpus)
{
	AUTO_NAMES folders = {};

	*vcpus = (struct vcpus){ .host_cycles = host_read_counter(), .held = true };
	TRY(kernel_list("", guest, true, &folders));
	array_sort(&folders.all, compare_folders);
	array_for_each(folder, &folders.all) {
		struct kernel_path path = kernel_path("", "%s/%s", guest, *folder);
		struct vcpu vcpu = {
			.offset = number_in(path.text, "tsc-offset", 0),
			.ratio = number_in(path.text, "tsc-scaling-ratio", 1),
			.fraction_bits =
				number_in(path.text, "tsc-scaling-ratio-frac-bits", 0) & 63,
			.thread = (int32_t)number_in(path.text, "pid", 0),
		};

		if (vcpu.thread <= 0)
			vcpu.thread = thread_by_name(guest, vcpus->all.count);
		TRY(array_append(&vcpus->all, vcpu));
	}
	return 0;
}

static bool fits(const struct vcpus *vcpus, struct cycle_bracket bracket)
{
	array_for_each(vcpu, &vcpus->all) {
		uint64_t first = vcpu_cycles(vcpu, bracket.before);

		if (bracket.guest - first <= vcpu_cycles(vcpu, bracket.after) - first)
			return true;
	}
	return false;
}

bool kvm_has_guests(void)
{
	CLEANUP(globfree) glob_t found = {};

	return HOST_IS_X86 && glob(GUESTS, 0, NULL, &found) == 0;
}

bool kvm_guest_find(struct kvm_guest *guest, struct cycle_bracket bracket)
{
	CLEANUP(globfree) glob_t found = {};
	size_t fitting = 0;

	if (guest->directory || !HOST_IS_X86 || !bracket.guest || glob(GUESTS, 0, NULL, &found))
		return false;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *directory = found.gl_pathv[i];
		struct vcpus vcpus;

		*strrchr(directory, '/') = 0;
		if (read_vcpus(directory, &vcpus) == 0 && fits(&vcpus, bracket) && !fitting++)
			*guest = (struct kvm_guest){ .directory = strdup(directory),
						     .vcpus = vcpus };
		else
			array_free(&vcpus.all);
	}
	if (fitting > 1 || !guest->directory)
		kvm_guest_free(guest);
	return guest->directory;
}

bool kvm_guest_has_moved(struct kvm_guest *guest, bool now)
{
	struct vcpus *known = &guest->vcpus, present;

	if (!known->held || (!now && monotonic_ns() - guest->last_look < NS_PER_SEC))
		return false;
	guest->last_look = monotonic_ns();
	/* One that has gone kept its offsets for as long as we could see. */
	bool is_there = read_vcpus(guest->directory, &present) == 0;

	for (size_t i = 0; is_there && i < MIN(known->all.count, present.all.count); i++)
		known->held &= known->all.items[i].offset == present.all.items[i].offset &&
			       known->all.items[i].ratio == present.all.items[i].ratio;
	array_free(&present.all);
	return !known->held;
}

void kvm_guest_free(struct kvm_guest *guest)
{
	free(guest->directory);
	array_free(&guest->vcpus.all);
	*guest = (struct kvm_guest){};
}
