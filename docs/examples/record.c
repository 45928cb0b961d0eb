// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Records a tenth of a second in two instances, each on its own clock. Run it as root.
 *
 *   cc record.c $(pkg-config --cflags --libs libticktrace) -o record && ./record trace.dat
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <ticktrace/ticktrace.h>
#include <unistd.h>

static void show_warning(const char *line, void *context)
{
	warnx("%s", line);
}

static int record(struct tt_recorder *recorder, uint64_t *lost)
{
	if (tt_recorder_set_clock(recorder, "tasks", "local") < 0 ||
	    tt_recorder_add_event(recorder, "tasks", "sched:sched_switch", NULL) < 0 ||
	    tt_recorder_set_clock(recorder, "timers", "mono") < 0 ||
	    tt_recorder_add_event(recorder, "timers", "timer:hrtimer_start", "expires > 0") < 0 ||
	    tt_recorder_start(recorder) < 0)
		return -1;
	usleep(100000);
	return tt_recorder_stop(recorder, lost);
}

int main(int argc, char **argv)
{
	struct tt_recorder *recorder = tt_recorder_new(argc > 1 ? argv[1] : "trace.dat");
	uint64_t lost = 0;

	tt_set_warning_handler(show_warning, NULL);
	bool failed = !recorder || record(recorder, &lost) < 0;

	if (failed)
		warnx("%s", tt_error());
	else
		printf("%" PRIu64 " events were lost\n", lost);
	tt_recorder_free(recorder);
	return failed;
}
