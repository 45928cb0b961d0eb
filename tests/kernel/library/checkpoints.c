// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * checkpoints [FLAGS] CLOCK CLOCK records the instances a and b on those clocks, until its input
 * ends. It prints "ready", and takes each line of input as the path of a checkpoint. For each it
 * prints "ok BEGAN EVENTS LOST", with the CLOCK_MONOTONIC time of the call, or "failed: WHY".
 *
 * The flags are record's: -o, -m, -b, -p, -e and -R (for a), -r, -K, and these:
 *   -u     no compression
 *   -S KIB the size of the pages
 *   -I     --sync-interval 0
 *   -L     --poll
 *   -M PID --proc-map -P PID
 */
#include <err.h>
#include <stdio.h>

#include "base/monotonic.h"
#include "capture/recording.h"

static void check(bool succeeded)
{
	if (!succeeded)
		errx(1, "%s", error_message());
}

static void apply_flag(int flag, struct plan *plan, struct destination *destination)
{
	struct plan_instance *a = plan->instances.items, *b = a + 1;
	int64_t number = optarg ? strtoll(optarg, NULL, 10) : 0;

	switch (flag) {
	case 'o':
		destination->path = optarg;
		break;
	case 'm':
		destination->max_kb = number;
		break;
	case 'u':
		destination->compression = "none";
		break;
	case 'b':
		a->buffer_kb = b->buffer_kb = number;
		break;
	case 'S':
		a->subbuf_kb = b->subbuf_kb = number;
		break;
	case 'p':
		a->tracer = optarg;
		break;
	case 'e':
		check(plan_add_event(a, optarg));
		break;
	case 'R':
		check(texts_add(&array_last(&a->events)->triggers, optarg) == 0);
		break;
	case 'r':
		plan->priority = number;
		break;
	case 'K':
		plan->keep_setup = true;
		break;
	case 'I':
		plan->sync_interval_ms = -1;
		break;
	case 'L':
		plan->busy_poll = true;
		break;
	case 'M':
		plan->proc_map = true;
		check(array_append(&b->pids, (pid_t)number) == 0);
		break;
	default:
		exit(2);
	}
}

static void take_checkpoints(struct recording *recording)
{
	struct recording_result result;

	for (char path[PATH_MAX]; fgets(path, sizeof(path), stdin);) {
		int64_t began = monotonic_ns();

		*strchrnul(path, '\n') = 0;
		if (recording_checkpoint(recording, path, &result) < 0)
			printf("failed: %s\n", error_message());
		else
			printf("ok %" PRId64 " %" PRIu64 " %" PRIu64 "\n", began, result.events,
			       result.lost);
	}
}

int main(int argc, char **argv)
{
	AUTO_PLAN plan = {};
	struct destination destination = {};
	struct observer observer = {};
	struct recording_result result;

	setlinebuf(stdout);
	check(plan_instance(&plan, "a") && plan_instance(&plan, "b"));
	for (int flag; (flag = getopt(argc, argv, "o:m:ub:S:p:e:R:r:KILM:")) != -1;)
		apply_flag(flag, &plan, &destination);
	if (argc - optind != 2)
		errx(2, "usage: checkpoints [FLAGS] CLOCK CLOCK");
	array_for_each(instance, &plan.instances)
		instance->clock = argv[optind++];
	struct recording *recording = recording_start(&plan, &destination, &observer, &result);

	check(recording);
	puts("ready");
	take_checkpoints(recording);
	check(recording_finish(recording) == 0);
	printf("finished %" PRIu64 " %" PRIu64 "\n", result.events, result.lost);
	return 0;
}
