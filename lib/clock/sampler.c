// SPDX-License-Identifier: LGPL-2.1-or-later
/* Decides which clocks are sampled on which CPUs, and when. */
#include "clock/sampler.h"

#include "base/cpu_visit.h"
#include "base/log.h"
#include "base/monotonic.h"
#include "clock/conversion.h"
#include "clock/evidence.h"
#include "clock/probe.h"

#define ALWAYS_SAMPLED                                                                             \
	(CLOCK_BIT(CLK_MONO) | CLOCK_BIT(CLK_BOOT) | CLOCK_BIT(CLK_TAI) |                          \
	 CLOCK_BIT(CLK_REALTIME) | (HOST_HAS_COUNTER ? CLOCK_BIT(CLK_TSC) : 0))
#define KERNEL_ONLY (CLOCK_BIT(CLK_LOCAL) | CLOCK_BIT(CLK_UPTIME) | CLOCK_BIT(CLK_COUNTER))
#define ON_PERF_PAGE (CLOCK_BIT(CLK_PERF) | CLOCK_BIT(CLK_GLOBAL))

/* A CPU that was too busy is not tried in every round, since the wait widens the others' bound. */
#define BUSY_RETRY_NS (10 * NS_PER_SEC)

struct sampler {
	struct host_clocks host;
	struct perf_conversion perf;
	struct probe probes[CLK_COUNT];
	struct evidence evidence;
	/* Sets of clocks. */
	unsigned in_use, sampled, per_cpu, on_perf_page;
	unsigned independent;	  /* nothing but samples can say how CPUs differ on these */
	unsigned needs_every_cpu; /* in periodic rounds too */
	bool started;
	unsigned home; /* the CPU that is sampled in every round */
	struct cpu_visit *visit;
	struct cpu_set forbidden, busy, warned_of;
	int64_t busy_since;
};

unsigned sampler_marker_clocks(unsigned clocks)
{
	bool needs_page = clocks & ON_PERF_PAGE;

	return clocks & (KERNEL_ONLY |
			 (needs_page && !host_perf_conversion().scale.mult ? ON_PERF_PAGE : 0));
}

static void set_traits(struct sampler *sampler, enum clock_id clock, bool by_marker)
{
	struct clock_traits *traits = &sampler->probes[clock].traits;

	*traits = probe_traits(clock, &sampler->host, &sampler->perf, by_marker);
	sampler->per_cpu |= traits->per_cpu ? CLOCK_BIT(clock) : 0;
	sampler->independent |= traits->agreement == CPUS_INDEPENDENT ? CLOCK_BIT(clock) : 0;
}

static int add_probe(struct sampler *sampler, enum clock_id clock, const char *scratch)
{
	struct probe *probe = &sampler->probes[clock];
	unsigned bit = CLOCK_BIT(clock);
	bool by_marker =
		bit & KERNEL_ONLY || (bit & ON_PERF_PAGE && (scratch || !sampler->perf.scale.mult));

	if (by_marker && !scratch)
		return fail(EINVAL, "the %s clock needs a scratch instance", clock_name(clock));
	*probe = (struct probe){ .host = &sampler->host, .perf = &sampler->perf };
	set_traits(sampler, clock, by_marker);
	*(by_marker ? &sampler->needs_every_cpu : &sampler->on_perf_page) |= bit & ON_PERF_PAGE;
	return by_marker ? marker_clock_open(&probe->marker, scratch) : 0;
}

static int add_probes(struct sampler *sampler, const char *const scratch[CLK_COUNT])
{
	TRY(host_describe(&sampler->host));
	sampler->perf = host_perf_conversion();
	for (int clock = 0; clock < CLK_COUNT; clock++) {
		if (sampler->sampled & CLOCK_BIT(clock))
			TRY(add_probe(sampler, clock, scratch ? scratch[clock] : NULL));
	}
	if (!(sampler->in_use & sampler->per_cpu))
		return 0;
	sampler->visit = cpu_visit_open();
	return sampler->visit ? 0 : error_code();
}

struct sampler *sampler_open(unsigned clocks, const char *const scratch[CLK_COUNT],
			     const struct cpu_set *housekeeping)
{
	struct sampler *sampler = allocate(1, sizeof(*sampler));

	if (!sampler)
		return NULL;
	evidence_open(&sampler->evidence);
	sampler->in_use = clocks;
	sampler->sampled =
		(clocks | ALWAYS_SAMPLED) & ~CLOCK_BIT(CLK_MONO_RAW) & ~CLOCK_BIT(CLK_UNKNOWN);
	for (unsigned cpu = 0; housekeeping && cpu < CPU_LIMIT; cpu++) {
		if (!cpu_set_has(housekeeping, cpu))
			cpu_set_add(&sampler->forbidden, cpu);
	}
	if (add_probes(sampler, scratch) < 0)
		sampler_close(take(sampler));
	return sampler;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	for (int clock = 0; clock < CLK_COUNT; clock++)
		marker_clock_close(&sampler->probes[clock].marker);
	evidence_close(&sampler->evidence);
	cpu_visit_close(sampler->visit);
	free(sampler);
}

int sampler_watch_rate(struct sampler *sampler, const char *scratch, int cpu_count)
{
	return evidence_watch_rate(&sampler->evidence, scratch, cpu_count,
				   sampler->host.resolution_ns);
}

/* Samples on the CPU that we are on, if that is @cpu or all CPUs are alike, and logs as @cpu's. */
static int sample_clocks(struct sampler *sampler, unsigned cpu, unsigned clocks, struct buffer *log)
{
	struct clock_sample samples[CLK_COUNT];
	unsigned alike =
		cpu == sampler->home ? ~(sampler->independent | sampler->needs_every_cpu) : 0;

	for (int clock = 0; clock < CLK_COUNT; clock++) {
		unsigned bit = CLOCK_BIT(clock);
		unsigned on = alike & bit ? (unsigned)sched_getcpu() : cpu;
		int status = clocks & bit
				     ? probe_sample(&sampler->probes[clock], on, &samples[clock])
				     : -EAGAIN;

		if (status == -EAGAIN)
			clocks &= ~bit;
		else
			TRY(status);
	}
	if (clocks & ~sampler->per_cpu)
		evidence_gather(&sampler->evidence);
	for (int clock = 0; clock < CLK_COUNT; clock++) {
		if (clocks & CLOCK_BIT(clock))
			evidence_log(&sampler->evidence, log, &sampler->probes[clock].traits, cpu,
				     samples[clock]);
	}
	return buffer_check(log);
}

static void pass_over(struct sampler *sampler, unsigned cpu, const char *why)
{
	if (cpu_set_has(&sampler->warned_of, cpu))
		return;
	cpu_set_add(&sampler->warned_of, cpu);
	log_warning("CPU %u %s, so it is passed over when the clocks are measured; %s", cpu, why,
		    sampler->in_use & sampler->independent
			    ? "the bound of its events is wider, or unknown"
			    : "the bound holds, as the kernel keeps all CPUs' clocks in step");
}

/* Returns 1, or 0 if the CPU was passed over. */
static int sample_on(struct sampler *sampler, unsigned cpu, unsigned clocks, struct buffer *log)
{
	int moved = cpu_visit_begin(sampler->visit, cpu);
	int status = moved == 0 ? sample_clocks(sampler, cpu, clocks, log) : 0;

	if (moved == 0 && cpu_set_has(&sampler->host.quiet_cpus, cpu))
		cpu_drain_lru();
	if (moved == 0 && cpu_visit_end(sampler->visit))
		return status < 0 ? status : 1;
	if (moved != -EINVAL) {
		cpu_set_add(&sampler->busy, cpu);
		sampler->busy_since = monotonic_ns();
		pass_over(sampler, cpu, "is too busy to run ticktrace");
	} else if (sampler->in_use & sampler->independent) {
		pass_over(sampler, cpu, "is outside ticktrace's cpuset");
	}
	return status;
}

/* Where the CPUs are alike, any will do for home, and the thread need not move. */
static int sample_at_home(struct sampler *sampler, struct buffer *log)
{
	unsigned here = sched_getcpu();

	if (here != sampler->home &&
	    sampler->in_use & (sampler->independent | sampler->needs_every_cpu)) {
		int status = sample_on(sampler, sampler->home, sampler->sampled, log);

		if (status)
			return status;
		sampler->home = sched_getcpu();
	}
	return sample_clocks(sampler, sampler->home, sampler->sampled, log);
}

static int visit_cpu(struct sampler *sampler, enum sampler_round round, unsigned cpu,
		     unsigned clocks, struct buffer *log)
{
	bool needed = clocks & (sampler->independent | sampler->needs_every_cpu);

	if (cpu_set_has(&sampler->forbidden, cpu)) {
		if (needed)
			pass_over(sampler, cpu, "is not among those of --housekeeping");
		return 0;
	}
	if (cpu_set_has(&sampler->host.quiet_cpus, cpu) && (round == ROUND_PERIODIC || !needed))
		return 0;
	if (cpu_set_has(&sampler->busy, cpu) && round == ROUND_PERIODIC)
		return 0;
	return sample_on(sampler, cpu, clocks, log);
}

static int visit_other_cpus(struct sampler *sampler, enum sampler_round round, struct buffer *log)
{
	unsigned clocks = sampler->sampled & sampler->in_use &
			  (round == ROUND_PERIODIC ? sampler->needs_every_cpu : sampler->per_cpu);
	struct cpu_set online;

	if (!clocks)
		return 0;
	TRY(host_online_cpus(&online));
	for (unsigned cpu = 0; cpu < CPU_LIMIT; cpu++) {
		if (cpu != sampler->home && cpu_set_has(&online, cpu))
			TRY(visit_cpu(sampler, round, cpu, clocks, log));
	}
	return 0;
}

/*
 * The kernel withdraws the page if it finds the TSC unstable in the middle of a run. The clocks
 * that were read through it get a last sample, which says that they may wander from there on.
 */
static bool renew_perf_page(struct sampler *sampler)
{
	unsigned clocks = sampler->sampled & sampler->on_perf_page;
	struct perf_conversion perf = clocks ? host_perf_conversion() : sampler->perf;

	if (!clocks || perf.scale.mult) {
		sampler->perf = perf;
		return true;
	}
	for (int clock = 0; clock < CLK_COUNT; clock++) {
		if (clocks & CLOCK_BIT(clock))
			sampler->probes[clock].traits.wander_ppb = NTP_WANDER_PPB;
	}
	log_warning(
		"the TSC has become unstable, so the perf and global clocks have a wider bound");
	return false;
}

/* If the kernel has stopped keeping time with the TSC, it no longer vouches for it. */
static int renew_traits(struct sampler *sampler)
{
	TRY(host_describe(&sampler->host));
	for (int clock = 0; clock < CLK_COUNT; clock++) {
		if (sampler->sampled & CLOCK_BIT(clock))
			set_traits(sampler, clock,
				   sampler->probes[clock].traits.method == METHOD_MARKER);
	}
	return 0;
}

static int take_round(struct sampler *sampler, enum sampler_round round, struct buffer *log)
{
	if (sampler->visit)
		cpu_visit_new_round(sampler->visit);
	if (sampler->busy_since && monotonic_ns() - sampler->busy_since > BUSY_RETRY_NS) {
		sampler->busy = (struct cpu_set){};
		sampler->busy_since = 0;
	}
	if (round == ROUND_EVERY_CPU && sampler->started)
		TRY(renew_traits(sampler));
	bool has_page = renew_perf_page(sampler);

	TRY(sample_at_home(sampler, log));
	if (!has_page)
		sampler->sampled &= ~sampler->on_perf_page;
	TRY(visit_other_cpus(sampler, round, log));
	/* Again, so that the other CPUs' samples lie between two that they can be held against. */
	return round == ROUND_EVERY_CPU ? sample_at_home(sampler, log) : 0;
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
	size_t start = log->size;

	if (sampler->started)
		return take_round(sampler, round, log);
	sampler->home = sched_getcpu();
	TRY(take_round(sampler, ROUND_EVERY_CPU, log));
	sampler->started = true;
	return note_skewed_clocks(sampler, (struct span){ log->data + start, log->size - start });
}
