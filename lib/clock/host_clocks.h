// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the running machine says about its clocks and CPUs. */
#pragma once

#include "base/parse.h"
#include "clock/calibration.h"

/* From the perf page. No scale if the kernel offers none. */
struct perf_conversion {
	struct tsc_scale scale;
	uint64_t zero;
	uint64_t epoch, mask; /* a counter may have fewer than 64 bits, and wrap */
};

struct perf_conversion host_perf_conversion(void);

/* What the perf clock read when the counter read @cycles. */
static inline uint64_t perf_time_of(const struct perf_conversion *perf, uint64_t cycles)
{
	return perf->zero +
	       tsc_to_ns(perf->scale, perf->epoch + ((cycles - perf->epoch) & perf->mask));
}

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

/*
 * The CPU's own counter is CLK_TSC, whatever its architecture calls it. Only on x86 can an instance
 * run on it, and only there may the kernel find its scheduler's clock unstable.
 */
#if defined(__x86_64__) || defined(__i386__)
#define HOST_IS_X86 true
#define HOST_COUNTER_METHOD METHOD_RDTSC

static inline uint64_t host_read_counter(void)
{
	/* The fences keep the read between the two that bracket it. */
	__asm__ volatile("lfence" ::: "memory");
	uint64_t cycles = __builtin_ia32_rdtsc();

	__asm__ volatile("lfence" ::: "memory");
	return cycles;
}
#elif defined(__aarch64__)
#define HOST_IS_X86 false
#define HOST_COUNTER_METHOD METHOD_CNTVCT

static inline uint64_t host_read_counter(void)
{
	uint64_t cycles;

	__asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(cycles)::"memory");
	return cycles;
}
#else
#define HOST_IS_X86 false
#define HOST_COUNTER_METHOD 0

static inline uint64_t host_read_counter(void)
{
	return 0;
}
#endif

#define HOST_HAS_COUNTER (HOST_COUNTER_METHOD != 0)
/* What tsc2nsec puts an instance on. On arm64, local is the counter in nanoseconds. */
#define HOST_COUNTER_CLOCK (HOST_COUNTER_METHOD == METHOD_CNTVCT ? CLK_LOCAL : CLK_TSC)
