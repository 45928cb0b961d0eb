// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Ground truth for a timeline: truth [FLAGS] COUNT INSTANCE... writes "mark N" to each instance in
 * turn ("top" is the top level), and then prints "N BEFORE AFTER" for each: the CLOCK_MONOTONIC
 * times between which the kernel stamped it.
 *
 *   -g US      pause after each marker
 *   -r PPM     run NTP's rate at +PPM, or with -f, at +PPM and -PPM by turns
 *   -f COUNT   markers between those turns
 *   -s SECONDS step the wall clock halfway through
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

#define MARKS_PER_CPU_VISIT 50

struct settings {
	long gap_us, ppm, flip_every, step_s;
};

struct interval {
	long long before, after;
};

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void adjust(struct timex change)
{
	if (adjtimex(&change) < 0)
		err(1, "adjtimex");
}

static void set_rate(long ppm)
{
	adjust((struct timex){ .modes = ADJ_FREQUENCY, .freq = ppm * 65536 });
}

static void disturb(const struct settings *settings, long mark, long count)
{
	if (settings->ppm && mark % (settings->flip_every ?: count) == 0)
		set_rate(mark / (settings->flip_every ?: count) % 2 ? -settings->ppm
								    : settings->ppm);
	if (settings->step_s && mark == count / 2)
		adjust((struct timex){ .modes = ADJ_SETOFFSET, .time.tv_sec = settings->step_s });
	if (mark % MARKS_PER_CPU_VISIT == 0) {
		cpu_set_t cpus = {};

		CPU_SET(mark / MARKS_PER_CPU_VISIT % sysconf(_SC_NPROCESSORS_ONLN), &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			err(1, "sched_setaffinity");
	}
}

static int open_instance(const char *name)
{
	char path[256];

	snprintf(path, sizeof(path), "/sys/kernel/tracing/%s%s/trace_marker",
		 strcmp(name, "top") ? "instances/" : "", strcmp(name, "top") ? name : ".");
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static struct interval write_mark(int fd, long mark)
{
	char text[32];
	int length = snprintf(text, sizeof(text), "mark %ld\n", mark);
	long long before = now();

	if (write(fd, text, length) != length)
		err(1, "mark %ld", mark);
	return (struct interval){ before, now() };
}

static struct settings parse_flags(int argc, char **argv)
{
	struct settings settings = {};

	for (int flag; (flag = getopt(argc, argv, "g:r:f:s:")) != -1;) {
		if (flag == '?')
			exit(2);
		*(flag == 'g'	? &settings.gap_us
		  : flag == 'r' ? &settings.ppm
		  : flag == 'f' ? &settings.flip_every
				: &settings.step_s) = strtol(optarg, NULL, 10);
	}
	return settings;
}

int main(int argc, char **argv)
{
	struct settings settings = parse_flags(argc, argv);
	int fds[64], instances = argc - optind - 1;

	if (instances < 1 || instances > 64)
		errx(2, "usage: truth [FLAGS] COUNT INSTANCE...");
	long count = strtol(argv[optind], NULL, 10);
	struct interval *intervals = calloc(count, sizeof(*intervals));

	for (int i = 0; i < instances; i++)
		fds[i] = open_instance(argv[optind + 1 + i]);
	for (long mark = 0; mark < count; mark++) {
		disturb(&settings, mark, count);
		intervals[mark] = write_mark(fds[mark % instances], mark);
		if (settings.gap_us)
			usleep(settings.gap_us);
	}
	if (settings.ppm)
		set_rate(0);
	for (long mark = 0; mark < count; mark++)
		printf("%ld %lld %lld\n", mark, intervals[mark].before, intervals[mark].after);
	free(intervals);
	return 0;
}
