// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/probe.h"

#include <time.h>

#include "base/monotonic.h"

/* The first try warms the caches, and an interrupt may spoil another. */
#define TRIES 6

/* Two crystals, as their temperatures change. */
#define CRYSTAL_WANDER_PPB 20000
/* Enough to say that nothing is known between two samples. */
#define ANY_WANDER_PPB 2000000000
#define UPTIME_RESOLUTION_NS (10 * NS_PER_MS)

static void set_per_cpu_traits(struct clock_traits *traits, const struct host_clocks *host,
			       bool in_step)
{
	traits->per_cpu = true;
	traits->agreement = in_step ? CPUS_IN_STEP : CPUS_INDEPENDENT;
	traits->wander_ppb = in_step ? 0 : CRYSTAL_WANDER_PPB;
	traits->jitter_ns = host->resolution_ns;
}

/*
 * On x86 only the perf page shows that the scheduler reads the TSC, and not a hypervisor's clock.
 */
static void set_scheduler_traits(struct clock_traits *traits, const struct host_clocks *host,
				 const struct perf_conversion *perf)
{
	set_per_cpu_traits(traits, host,
			   host->one_oscillator && (perf->scale.mult || !HOST_IS_X86));
}

/* Without the perf page we cannot tell whether the kernel pulls the clock to mono at each tick. */
static void set_unstable_traits(struct clock_traits *traits, const struct host_clocks *host)
{
	traits->reference = CLK_MONO;
	traits->agreement = CPUS_INDEPENDENT;
	traits->wander_ppb = NTP_WANDER_PPB;
	traits->jitter_ns += (uint64_t)host->tick_ns * NTP_WANDER_PPB / NS_PER_SEC;
}

struct clock_traits probe_traits(enum clock_id clock, const struct host_clocks *host,
				 const struct perf_conversion *perf, bool by_marker)
{
	struct clock_traits traits = { .clock = clock,
				       .reference = CLK_MONO_RAW,
				       .method = by_marker ? METHOD_MARKER : METHOD_CLOCK_GETTIME };

	switch (clock) {
	case CLK_MONO:
		traits.wander_ppb = NTP_WANDER_PPB;
		break;
	case CLK_TSC:
		set_per_cpu_traits(&traits, host, host->one_oscillator);
		traits.method = HOST_COUNTER_METHOD;
		traits.scale = perf->scale;
		break;
	case CLK_LOCAL:
		set_scheduler_traits(&traits, host, perf);
		break;
	case CLK_PERF:
	case CLK_GLOBAL:
		set_scheduler_traits(&traits, host, perf);
		if (!by_marker)
			traits.method = METHOD_PERF_PAGE;
		else if (traits.agreement != CPUS_IN_STEP || HOST_IS_X86)
			set_unstable_traits(&traits, host);
		break;
	case CLK_UPTIME:
		traits.reference = CLK_MONO;
		traits.jitter_ns = UPTIME_RESOLUTION_NS + host->tick_ns;
		break;
	case CLK_COUNTER:
		traits.reference = CLK_MONO;
		traits.wander_ppb = ANY_WANDER_PPB;
		break;
	default: /* boot, tai and realtime are mono plus an offset */
		traits.reference = CLK_MONO;
		traits.fixed_rate = true;
	}
	return traits;
}

struct posix_clock {
	clockid_t id;
	int64_t namespace_offset;
};

static struct posix_clock posix_clock_of(enum clock_id clock, const struct host_clocks *host)
{
	switch (clock) {
	case CLK_MONO:
		return (struct posix_clock){ .id = CLOCK_MONOTONIC,
					     .namespace_offset = host->monotonic_offset };
	case CLK_MONO_RAW:
		return (struct posix_clock){ .id = CLOCK_MONOTONIC_RAW,
					     .namespace_offset = host->monotonic_offset };
	case CLK_BOOT:
		return (struct posix_clock){ .id = CLOCK_BOOTTIME,
					     .namespace_offset = host->boottime_offset };
	default:
		return (struct posix_clock){ .id = clock == CLK_TAI ? CLOCK_TAI : CLOCK_REALTIME };
	}
}

static inline uint64_t read_posix(struct posix_clock clock)
{
	return clock_ns(clock.id) - clock.namespace_offset;
}

struct brackets {
	uint64_t before[TRIES], value[TRIES], after[TRIES];
};

static int take_brackets(struct probe *probe, struct brackets *tries)
{
	struct posix_clock reference = posix_clock_of(probe->traits.reference, probe->host);
	struct posix_clock own = posix_clock_of(probe->traits.clock, probe->host);
	enum sample_method method = probe->traits.method;

	for (int i = 0; i < TRIES; i++) {
		tries->before[i] = read_posix(reference);
		if (method != METHOD_MARKER)
			tries->value[i] = method == METHOD_CLOCK_GETTIME ? read_posix(own)
									 : host_read_counter();
		else if (!marker_clock_write(&probe->marker))
			return fail_errno("cannot write a marker to read the %s clock",
					  clock_name(probe->traits.clock));
		tries->after[i] = read_posix(reference);
	}
	return 0;
}

int probe_sample(struct probe *probe, unsigned cpu, struct clock_sample *sample)
{
	const struct clock_traits *traits = &probe->traits;
	struct brackets tries = {};
	int best = 0;

	TRY(take_brackets(probe, &tries));
	if (traits->method == METHOD_MARKER)
		TRY(marker_clock_collect(&probe->marker, cpu, tries.value, TRIES));
	for (int i = 1; i < TRIES; i++) {
		if (tries.after[i] - tries.before[i] < tries.after[best] - tries.before[best])
			best = i;
	}
	uint64_t half = (tries.after[best] - tries.before[best] + 1) / 2;

	if (half > UINT32_MAX || (traits->per_cpu && sched_getcpu() != (int)cpu))
		return fail(EAGAIN, "a clock sample was interrupted");
	*sample = (struct clock_sample){ .reference = tries.after[best] - half,
					 .value = tries.value[best],
					 .error_ns = half };
	if (traits->method != METHOD_PERF_PAGE)
		return 0;
	sample->value = perf_time_of(probe->perf, sample->value);
	return 0;
}
