// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/host_clocks.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/io.h"
#include "base/monotonic.h"

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define INITIAL_TIME_NAMESPACE 0xEFFFFFFAU
/* A counter that is slow to read cannot be seen to tick. The slowest, the ACPI timer, takes 280 ns.
 */
#define SLOW_COUNTER_NS 300
#define TICKS_TO_WATCH 8

static struct perf_conversion read_perf_page(const volatile struct perf_event_mmap_page *page)
{
	struct perf_conversion conversion;
	uint32_t sequence;

	do {
		sequence = page->lock;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		conversion = (struct perf_conversion){ .mask = UINT64_MAX };
		if (page->cap_user_time_zero) {
			conversion.scale = (struct tsc_scale){ .mult = page->time_mult,
							       .shift = page->time_shift };
			conversion.zero = page->time_zero;
		}
		if (page->cap_user_time_short) {
			conversion.epoch = page->time_cycles;
			conversion.mask = page->time_mask;
		}
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (sequence & 1 || sequence != page->lock);
	return conversion;
}

/*
 * The page is a copy that goes stale at a suspend, so it is mapped afresh each time. The event is a
 * CPU's: one of a task makes the kernel patch its scheduler, and interrupt every CPU a second
 * later.
 */
struct perf_conversion host_perf_conversion(void)
{
	struct perf_event_attr dummy = { .size = sizeof(dummy),
					 .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .exclude_kernel = 1 };
	AUTO_CLOSE int fd = HOST_HAS_COUNTER
				    ? (int)syscall(SYS_perf_event_open, &dummy, -1, sched_getcpu(),
						   -1, PERF_FLAG_FD_CLOEXEC)
				    : -1;
	void *page = fd < 0 ? MAP_FAILED : mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return (struct perf_conversion){};
	struct perf_conversion conversion = read_perf_page(page);

	munmap(page, getpagesize());
	return conversion;
}

static int64_t namespace_offset(const char *offsets, const char *clock)
{
	const char *line = strstr(offsets, clock);
	char *rest;

	if (!line)
		return 0;
	int64_t seconds = strtoll(line + strlen(clock), &rest, 10);

	return seconds * NS_PER_SEC + strtoll(rest, NULL, 10);
}

static int read_time_namespace(struct host_clocks *host)
{
	AUTO_BUFFER offsets = {};
	struct stat own;

	/*
	 * The file describes the namespace of our children, which need not be ours after unshare.
	 */
	if (stat("/proc/self/ns/time", &own) || own.st_ino == INITIAL_TIME_NAMESPACE)
		return 0;
	TRY(read_file("/proc/self/timens_offsets", &offsets));
	host->monotonic_offset = namespace_offset(buffer_text(&offsets), "monotonic");
	host->boottime_offset = namespace_offset(buffer_text(&offsets), "boottime");
	return 0;
}

static int read_cpu_list(const char *path, struct cpu_set *cpus)
{
	AUTO_BUFFER list = {};

	TRY(read_file(path, &list));
	return parse_cpu_list(buffer_text(&list), cpus);
}

int host_online_cpus(struct cpu_set *cpus)
{
	*cpus = (struct cpu_set){};
	return read_cpu_list("/sys/devices/system/cpu/online", cpus);
}

struct cpu_set host_quiet_cpus(void)
{
	struct cpu_set quiet = {};

	/* Each file may be absent, or say "(null)", on a kernel that has no such CPUs. */
	read_cpu_list("/sys/devices/system/cpu/isolated", &quiet);
	read_cpu_list("/sys/devices/system/cpu/nohz_full", &quiet);
	read_cpu_list("/sys/fs/cgroup/cpuset.cpus.isolated", &quiet);
	return quiet;
}

/* How far mono_raw goes at once, if two readings of it can be the same; or else 0. */
static uint32_t visible_tick_ns(void)
{
	int64_t least = INT32_MAX, last = clock_ns(CLOCK_MONOTONIC_RAW);
	bool stood_still = false;

	for (int ticks = 0; ticks < TICKS_TO_WATCH;) {
		int64_t now = clock_ns(CLOCK_MONOTONIC_RAW);

		stood_still |= now == last;
		if (now > last) {
			least = MIN(least, now - last + 1);
			ticks++;
		}
		last = now;
	}
	return stood_still ? least : 0;
}

/* A board may keep time with a counter of 1 MHz, or of 32 kHz. */
static uint32_t counter_resolution_ns(const char *source)
{
	if (streq(source, "tsc\n") || streq(source, "kvm-clock\n"))
		return 0;
	uint32_t seen = visible_tick_ns();

#ifdef __aarch64__
	uint64_t hz;

	__asm__("mrs %0, cntfrq_el0" : "=r"(hz));
	if (hz && streq(source, "arch_sys_counter\n"))
		return MAX(seen, NS_PER_SEC / hz + 1);
#endif
	return MAX(seen, SLOW_COUNTER_NS);
}

int host_describe(struct host_clocks *host)
{
	AUTO_BUFFER name = {};
	struct timespec tick;

	TRY(read_file(CLOCKSOURCE, &name));
	const char *source = buffer_text(&name);

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	*host = (struct host_clocks){ .tick_ns = tick.tv_nsec };
	host->one_oscillator = streq(source, "tsc\n") || streq(source, "arch_sys_counter\n");
	host->resolution_ns =
		strstr(source, "jiffies") ? host->tick_ns : counter_resolution_ns(source);
	host->quiet_cpus = host_quiet_cpus();
	return read_time_namespace(host);
}
