// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/placement.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/cpu_visit.h"
#include "clock/host_clocks.h"

/* Enough to hold all that one page table maps, wherever it starts. */
#define PAGE_TABLE_SPAN (4 << 20)

static int move_to(struct placement *placement, const struct cpu_set *cpus)
{
	cpu_drain_lru();
	if (sched_setaffinity(0, sizeof(*cpus), cpus->bits))
		return fail_errno("cannot move to other CPUs");
	placement->moved = true;
	return 0;
}

/* A move to CPUs that real-time tasks keep busy would never return. */
static int check_one_runs_us(const struct cpu_set *cpus)
{
	if (cpu_set_has(cpus, sched_getcpu()))
		return 0;
	struct cpu_visit *visit = cpu_visit_open();
	int result = visit ? fail(EINVAL, "it names no CPU") : error_code();

	/* Here too, since we may not come back from the visit. */
	cpu_drain_lru();
	for (unsigned cpu = 0; visit && result < 0 && cpu < CPU_LIMIT; cpu++) {
		if (cpu_set_has(cpus, cpu))
			result = cpu_visit_begin(visit, cpu);
	}
	if (result == 0)
		cpu_visit_end(visit);
	cpu_visit_close(visit);
	return result;
}

static struct cpu_set without(const struct cpu_set *cpus, const struct cpu_set *others)
{
	struct cpu_set rest;

	CPU_AND_S(sizeof(rest), rest.bits, cpus->bits, others->bits);
	CPU_XOR_S(sizeof(rest), rest.bits, rest.bits, cpus->bits);
	return rest;
}

/* Someone who starts us on a quiet CPU means the command to run there. We leave if we can. */
static void leave_quiet_cpus(struct placement *placement, const struct cpu_set *quiet)
{
	struct cpu_set cpus = without(&placement->before, quiet);

	if (CPU_EQUAL_S(sizeof(cpus), cpus.bits, placement->before.bits))
		return;
	if (!CPU_COUNT_S(sizeof(cpus), cpus.bits) && host_online_cpus(&cpus) == 0)
		cpus = without(&cpus, quiet);
	if (check_one_runs_us(&cpus) == 0)
		move_to(placement, &cpus);
}

/* When khugepaged merges any of our pages into a huge one, it interrupts every CPU. */
static void disable_huge_pages(struct placement *placement)
{
	placement->disabled_huge_pages = prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 0 &&
					 prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L) == 0;
}

int placement_enter(struct placement *placement, const struct cpu_set *housekeeping)
{
	struct cpu_set quiet = host_quiet_cpus();

	*placement = (struct placement){};
	if (sched_getaffinity(0, sizeof(placement->before), placement->before.bits))
		return fail_errno("cannot read this thread's CPU affinity");
	if (CPU_COUNT_S(sizeof(quiet), quiet.bits))
		disable_huge_pages(placement);
	if (!housekeeping) {
		leave_quiet_cpus(placement, &quiet);
		return 0;
	}
	if (check_one_runs_us(housekeeping) < 0 || move_to(placement, housekeeping) < 0)
		return fail_within("--housekeeping");
	return 0;
}

void placement_avoid(struct placement *placement, const struct cpu_set *busy)
{
	struct cpu_set cpus;

	if (!CPU_COUNT_S(sizeof(*busy), busy->bits) ||
	    sched_getaffinity(0, sizeof(cpus), cpus.bits))
		return;
	cpus = without(&cpus, busy);
	if (check_one_runs_us(&cpus) == 0)
		move_to(placement, &cpus);
}

void placement_leave(const struct placement *placement)
{
	if (placement->moved)
		sched_setaffinity(0, sizeof(placement->before), placement->before.bits);
	if (placement->disabled_huge_pages)
		prctl(PR_SET_THP_DISABLE, 0L, 0L, 0L, 0L);
}

/*
 * A CPU that went idle after running us keeps our address space loaded, and is interrupted when we
 * next free a page table. That happens only once, so it is made to happen now.
 */
void placement_forget_other_cpus(void)
{
	char *memory = mmap(NULL, PAGE_TABLE_SPAN, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		return;
	madvise(memory, PAGE_TABLE_SPAN, MADV_NOHUGEPAGE);
	((volatile char *)memory)[PAGE_TABLE_SPAN / 2] = 1;
	munmap(memory, PAGE_TABLE_SPAN);
}
