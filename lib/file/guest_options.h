// SPDX-License-Identifier: LGPL-2.1-or-later
/* GUEST and TIME_SHIFT, which tie a guest's file to its host's for stock readers. */
#pragma once

#include "clock/link.h"
#include "file/header.h"

struct guest_threads {
	ARRAY(int32_t) all; /* the host's, by vCPU; -1 where it is not known */
};

void guest_threads_free(struct guest_threads *threads);

#define AUTO_GUEST_THREADS CLEANUP(guest_threads_free) struct guest_threads

/* Has an entry for each of @cpu_count CPUs, even one that @vcpus lacks. */
void guest_option_encode(struct buffer *out, const char *name, uint64_t trace_id,
			 const struct vcpus *vcpus, uint32_t cpu_count);

/* Returns 1 if @host has a GUEST for that trace, and else 0. */
MUST_CHECK int guest_option_find(const struct trace_header *host, uint64_t trace_id,
				 struct guest_threads *threads);

/* A guest's @time is this on its host: (@time * @scale >> @fraction_bits) + @offset. */
struct shift_sample {
	uint32_t cpu;
	uint64_t time, offset, scale, fraction_bits;
};

struct shift_samples {
	ARRAY(struct shift_sample) all; /* those of a CPU are in the order of time */
	bool interpolate;
};

void shift_samples_free(struct shift_samples *samples);

#define AUTO_SHIFT_SAMPLES CLEANUP(shift_samples_free) struct shift_samples

/* Adds one that only moves @time to @on_host. */
MUST_CHECK int shift_samples_add(struct shift_samples *samples, uint32_t cpu, uint64_t time,
				 uint64_t on_host);

void time_shift_encode(struct buffer *out, uint64_t host_id, const struct shift_samples *samples,
		       uint32_t cpu_count);

/* Replaces any TIME_SHIFT that @guest has. */
MUST_CHECK int header_set_time_shift(struct trace_header *guest, uint64_t host_id,
				     const struct shift_samples *samples);
