// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/catch_up.h"

#include <stdatomic.h>
#include <sys/resource.h>

#include "base/log.h"
#include "base/monotonic.h"
#include "clock/host_clocks.h"
#include "tracefs/cpu_buffer.h"
#include "tracefs/cpu_stats.h"

#define STARVED_NS (2 * NS_PER_MS * CATCH_UP_BEAT_MS)

static bool is_losing(const char *instance, int cpu)
{
	AUTO_FREE char *text = kernel_get(instance, cpu_file(cpu, "stats").text);
	struct cpu_stats stats = stats_parse(text ?: "");

	return stats.overwritten || stats.dropped;
}

/* Not an isolated CPU, nor one that the user has kept the recorder off, nor the only one. */
static bool may_move_to(int cpu, const struct cpu_set *allowed)
{
	struct cpu_set quiet = host_quiet_cpus();

	return !cpu_set_has(&quiet, cpu) && cpu_set_has(allowed, cpu) &&
	       CPU_COUNT_S(sizeof(*allowed), allowed->bits) > 1;
}

void catch_up_if_losing(struct catch_up *catch_up, const char *instance, int cpu)
{
	struct cpu_set only = {};

	if (!catch_up->wanted || !is_losing(instance, cpu))
		return;
	catch_up->wanted = false;
	catch_up->thread = gettid();
	catch_up->cpu = cpu;
	/* On Linux a nice value belongs to one thread. */
	if (setpriority(PRIO_PROCESS, catch_up->thread, PRIO_MIN) ||
	    sched_getaffinity(0, sizeof(catch_up->allowed), catch_up->allowed.bits) ||
	    !may_move_to(cpu, &catch_up->allowed))
		return;
	log_info("CPU %d is losing events, so its thread now runs there", cpu);
	cpu_set_add(&only, cpu);
	catch_up->last_beat = monotonic_ns();
	sched_setaffinity(0, sizeof(only), only.bits);
}

bool catch_up_beat(struct catch_up *catch_up)
{
	int64_t last = catch_up->last_beat;

	return last && atomic_compare_exchange_strong(&catch_up->last_beat, &last, monotonic_ns());
}

void catch_up_release(struct catch_up *catch_up, bool always)
{
	int64_t last = catch_up->last_beat;

	if (!last || (!always && monotonic_ns() - last < STARVED_NS))
		return;
	struct cpu_set elsewhere = catch_up->allowed;

	/* A task that waits for its turn is moved only off a CPU that it may no longer use. */
	CPU_CLR_S(catch_up->cpu, sizeof(elsewhere), elsewhere.bits);
	sched_setaffinity(catch_up->thread, sizeof(elsewhere), elsewhere.bits);
	sched_setaffinity(catch_up->thread, sizeof(catch_up->allowed), catch_up->allowed.bits);
	catch_up->last_beat = 0;
}
