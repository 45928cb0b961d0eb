// SPDX-License-Identifier: LGPL-2.1-or-later
/* Decides which clocks are sampled on which CPUs, and when. */
#include "clock/sampler.h"

#include "base/log.h"
#include "clock/conversion.h"
#include "clock/probe.h"
#include "clock/sample_log.h"

#define ALWAYS_SAMPLED                                                                             \
	(CLOCK_BIT(CLK_MONO) | CLOCK_BIT(CLK_BOOT) | CLOCK_BIT(CLK_TAI) |                          \
	 CLOCK_BIT(CLK_REALTIME) | (MACHINE_HAS_TSC ? CLOCK_BIT(CLK_TSC) : 0))
#define KERNEL_ONLY (CLOCK_BIT(CLK_LOCAL) | CLOCK_BIT(CLK_UPTIME) | CLOCK_BIT(CLK_COUNTER))
#define ON_PERF_PAGE (CLOCK_BIT(CLK_PERF) | CLOCK_BIT(CLK_GLOBAL))

struct sampler {
	struct machine machine;
	struct perf_conversion perf;
	struct probe probes[CLK_COUNT];
	/* Sets of clocks. */
	unsigned in_use, sampled, per_cpu, on_perf_page;
	unsigned needs_every_cpu; /* in periodic rounds too */
	bool started;
};

unsigned sampler_marker_clocks(unsigned clocks)
{
	bool needs_page = clocks & ON_PERF_PAGE;

	return clocks & (KERNEL_ONLY |
			 (needs_page && !machine_perf_conversion().scale.mult ? ON_PERF_PAGE : 0));
}

static int add_probe(struct sampler *sampler, enum clock_id clock, const char *scratch)
{
	struct probe *probe = &sampler->probes[clock];
	unsigned bit = CLOCK_BIT(clock);
	bool by_marker =
		bit & KERNEL_ONLY || (bit & ON_PERF_PAGE && (scratch || !sampler->perf.scale.mult));

	if (by_marker && !scratch)
		return fail(EINVAL, "the %s clock needs a scratch instance", clock_name(clock));
	*probe = (struct probe){ probe_traits(clock, &sampler->machine, &sampler->perf, by_marker),
				 &sampler->machine, &sampler->perf };
	sampler->per_cpu |= probe->traits.per_cpu ? bit : 0;
	*(by_marker ? &sampler->needs_every_cpu : &sampler->on_perf_page) |= bit & ON_PERF_PAGE;
	return by_marker ? marker_clock_open(&probe->marker, scratch) : 0;
}

static int add_probes(struct sampler *sampler, const char *const scratch[CLK_COUNT])
{
	TRY(machine_describe(&sampler->machine));
	sampler->perf = machine_perf_conversion();
	for (int clock = 0; clock < CLK_COUNT; clock++) {
		if (sampler->sampled & CLOCK_BIT(clock))
			TRY(add_probe(sampler, clock, scratch ? scratch[clock] : NULL));
	}
	return 0;
}

struct sampler *sampler_open(unsigned clocks, const char *const scratch[CLK_COUNT])
{
	struct sampler *sampler = allocate(1, sizeof(*sampler));

	if (!sampler)
		return NULL;
	sampler->in_use = clocks;
	sampler->sampled =
		(clocks | ALWAYS_SAMPLED) & ~CLOCK_BIT(CLK_MONO_RAW) & ~CLOCK_BIT(CLK_UNKNOWN);
	if (add_probes(sampler, scratch) < 0)
		sampler_close(take(sampler));
	return sampler;
}

void sampler_close(struct sampler *sampler)
{
	for (int clock = 0; sampler && clock < CLK_COUNT; clock++)
		marker_clock_close(&sampler->probes[clock].marker);
	free(sampler);
}

/* False for a CPU that has just gone offline, or that our cpuset keeps us from. */
static bool move_to(unsigned cpu)
{
	struct cpu_set only = {};

	cpu_set_add(&only, cpu);
	return sched_setaffinity(0, sizeof(only), only.bits) == 0;
}

static int sample_on(struct sampler *sampler, unsigned cpu, unsigned clocks, struct buffer *log)
{
	if (!clocks || !move_to(cpu))
		return 0;
	for (int clock = 0; clock < CLK_COUNT; clock++) {
		struct probe *probe = &sampler->probes[clock];
		struct clock_sample sample;
		int status =
			clocks & CLOCK_BIT(clock) ? probe_sample(probe, cpu, &sample) : -EAGAIN;

		if (status == 0)
			sample_log_add(log, &probe->traits, cpu, &sample);
		else if (status != -EAGAIN)
			return status;
	}
	return buffer_check(log);
}

/* The first CPU that we may use and that nobody has set aside, else the one that we are on. */
static unsigned home_cpu(const struct sampler *sampler, const struct cpu_set *allowed)
{
	for (unsigned cpu = 0; cpu < CPU_LIMIT; cpu++) {
		if (cpu_set_has(allowed, cpu) && !cpu_set_has(&sampler->machine.quiet_cpus, cpu))
			return cpu;
	}
	return sched_getcpu();
}

void sampler_settle(const struct sampler *sampler)
{
	struct cpu_set allowed;

	if (sched_getaffinity(0, sizeof(allowed), allowed.bits) == 0)
		move_to(home_cpu(sampler, &allowed));
}

static int visit_other_cpus(struct sampler *sampler, enum sampler_round round, unsigned home,
			    struct buffer *log)
{
	bool periodic = round == ROUND_PERIODIC;
	unsigned clocks =
		sampler->sampled & (periodic ? sampler->needs_every_cpu : sampler->per_cpu);
	struct cpu_set online;

	if (!clocks)
		return 0;
	TRY(machine_online_cpus(&online));
	for (unsigned cpu = 0; cpu < CPU_LIMIT; cpu++) {
		if (cpu != home && cpu_set_has(&online, cpu) &&
		    !(periodic && cpu_set_has(&sampler->machine.quiet_cpus, cpu)))
			TRY(sample_on(sampler, cpu, clocks, log));
	}
	return 0;
}

/* The kernel withdraws the page if it finds the TSC unstable in the middle of a run. */
static void renew_perf_page(struct sampler *sampler)
{
	if (!(sampler->sampled & sampler->on_perf_page))
		return;
	sampler->perf = machine_perf_conversion();
	if (sampler->perf.scale.mult)
		return;
	sampler->sampled &= ~sampler->on_perf_page;
	log_warning(
		"the TSC has become unstable: later times on the perf and global clocks may lie outside their bound");
}

static int take_round(struct sampler *sampler, enum sampler_round round, unsigned home,
		      struct buffer *log)
{
	renew_perf_page(sampler);
	TRY(sample_on(sampler, home, sampler->sampled, log));
	TRY(visit_other_cpus(sampler, round, home, log));
	/* Twice at home, so that the other CPUs' samples lie between two that they can be held
	 * against. */
	return round == ROUND_EVERY_CPU ? sample_on(sampler, home, sampler->sampled, log) : 0;
}

/* A clock in use on which the CPUs disagree now may drift apart too. */
static int note_skewed_clocks(struct sampler *sampler, struct span first_round)
{
	CLEANUP(calibration_free) struct calibration calibration = {};

	TRY(calibration_replay(&calibration, first_round));
	struct clock_model *model = clock_model_build(&calibration);

	if (!model)
		return -ENOMEM;
	for (int clock = 0; clock < CLK_COUNT; clock++) {
		if (sampler->in_use & CLOCK_BIT(clock) && clock_model_cpus_differ(model, clock))
			sampler->needs_every_cpu |= CLOCK_BIT(clock);
	}
	clock_model_free(model);
	return 0;
}

int sampler_round(struct sampler *sampler, enum sampler_round round, struct buffer *log)
{
	struct cpu_set allowed;
	size_t start = log->size;

	if (sched_getaffinity(0, sizeof(allowed), allowed.bits))
		return fail_errno("cannot read this thread's CPU affinity");
	int status = take_round(sampler, sampler->started ? round : ROUND_EVERY_CPU,
				home_cpu(sampler, &allowed), log);

	sched_setaffinity(0, sizeof(allowed), allowed.bits);
	if (status < 0 || sampler->started || log->size == start)
		return status;
	sampler->started = true;
	return note_skewed_clocks(sampler, (struct span){ log->data + start, log->size - start });
}
