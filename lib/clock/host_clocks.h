// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the running machine says about its clocks and CPUs. */
#pragma once

#include "base/parse.h"
#include "clock/clocks.h"

/*
 * From the perf page: perf = zero + tsc_to_ns(scale, cycles). No scale if the kernel offers none.
 */
struct perf_conversion {
	struct tsc_scale scale;
	uint64_t zero;
};

struct perf_conversion host_perf_conversion(void);

struct host_clocks {
	/* What our time namespace adds to clock_gettime(), and not to the trace clocks. */
	int64_t monotonic_offset, boottime_offset;
	/* The kernel keeps time with the CPUs' own counter, so it has found them to be in step. */
	bool one_oscillator;
	uint32_t resolution_ns; /* of the timekeeping clocks */
	uint32_t tick_ns;
	struct cpu_set quiet_cpus;
};

MUST_CHECK int host_describe(struct host_clocks *host);
/* Those that are isolated or nohz_full, and are to be left in peace. */
struct cpu_set host_quiet_cpus(void);

MUST_CHECK int host_online_cpus(struct cpu_set *cpus);

#if defined(__x86_64__) || defined(__i386__)
#define HOST_HAS_TSC true

static inline uint64_t host_read_tsc(void)
{
	/* The fences keep the read between the two that bracket it. */
	__asm__ volatile("lfence" ::: "memory");
	uint64_t cycles = __builtin_ia32_rdtsc();

	__asm__ volatile("lfence" ::: "memory");
	return cycles;
}
#else
#define HOST_HAS_TSC false

static inline uint64_t host_read_tsc(void)
{
	return 0;
}
#endif
