// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Ground truth for a timeline: truth [FLAGS] COUNT INSTANCE... writes "mark N" to each instance in
 * turn ("top" is the top level), and then prints "N BEFORE AFTER" for each: the CLOCK_MONOTONIC
 * times between which the kernel stamped it.
 *
 *   -g US      pause after each marker
 *   -r PPM     run NTP's rate at +PPM, or with -f, at +PPM and -PPM by turns
 *   -f COUNT   markers between those turns
 *   -u COUNT   go back to +PPM this many markers after each turn to -PPM
 *   -t US      lengthen and shorten the kernel's tick of 10000 us by this much, at the same turns
 *   -a US      have adjtime() slew by this much, from the first marker
 *   -s SECONDS step the wall clock. Several steps are spread evenly over the markers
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

#define STEP_LIMIT 8
#define USUAL_TICK_US 10000

struct settings {
	long gap_us, ppm, flip_every, undo_after, tick_us, slew_us;
	long steps_s[STEP_LIMIT], step_count;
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

static void set_rate(const struct settings *settings, long sign)
{
	if (settings->ppm || settings->tick_us)
		adjust((struct timex){ .modes = ADJ_FREQUENCY | ADJ_TICK,
				       .freq = sign * settings->ppm * 65536,
				       .tick = USUAL_TICK_US + sign * settings->tick_us });
}

static void disturb(const struct settings *settings, long mark, long count)
{
	long period = settings->flip_every ?: count;

	if (mark % period == 0)
		set_rate(settings, mark / period % 2 ? -1 : 1);
	else if (mark % period == settings->undo_after && mark / period % 2)
		set_rate(settings, 1);
	if (settings->slew_us && !mark)
		adjust((struct timex){ .modes = ADJ_OFFSET_SINGLESHOT,
				       .offset = settings->slew_us });
	for (long i = 0; i < settings->step_count; i++) {
		if (mark == count * (i + 1) / (settings->step_count + 1))
			adjust((struct timex){ .modes = ADJ_SETOFFSET,
					       .time.tv_sec = settings->steps_s[i] });
	}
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
	static const char letters[] = "grfuta";
	long *values[] = { &settings.gap_us,	 &settings.ppm,	    &settings.flip_every,
			   &settings.undo_after, &settings.tick_us, &settings.slew_us };

	for (int flag; (flag = getopt(argc, argv, "g:r:f:u:t:a:s:")) != -1;) {
		if (flag == '?' || (flag == 's' && settings.step_count == STEP_LIMIT))
			exit(2);
		*(flag == 's' ? &settings.steps_s[settings.step_count++]
			      : values[strchr(letters, flag) - letters]) = strtol(optarg, NULL, 10);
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
	set_rate(&settings, 0);
	for (long mark = 0; mark < count; mark++)
		printf("%ld %lld %lld\n", mark, intervals[mark].before, intervals[mark].after);
	free(intervals);
	return 0;
}
