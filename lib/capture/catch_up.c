// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/catch_up.h"

#include <sys/resource.h>

#include "base/log.h"
#include "capture/lane.h"
#include "capture/losses.h"
#include "clock/machine.h"

static bool is_losing(const char *instance, int cpu)
{
	AUTO_FREE char *text = kernel_get(instance, cpu_file(cpu, "stats").text);
	struct cpu_stats stats = stats_parse(text ?: "");

	return stats.overwritten || stats.dropped;
}

/* Not an isolated CPU, nor one that the user has kept the recorder off. */
static bool may_run_on(int cpu)
{
	struct machine machine;
	struct cpu_set allowed;

	return machine_describe(&machine) == 0 && !cpu_set_has(&machine.quiet_cpus, cpu) &&
	       sched_getaffinity(0, sizeof(allowed), allowed.bits) == 0 &&
	       cpu_set_has(&allowed, cpu);
}

bool catch_up_if_losing(const char *instance, int cpu)
{
	struct cpu_set only = {};

	if (!is_losing(instance, cpu))
		return false;
	cpu_set_add(&only, cpu);
	/* On Linux a nice value belongs to one thread. */
	if (setpriority(PRIO_PROCESS, gettid(), PRIO_MIN) == 0 && may_run_on(cpu) &&
	    sched_setaffinity(0, sizeof(only), only.bits) == 0)
		log_info("CPU %d is losing events, so its thread now runs there", cpu);
	return true;
}
