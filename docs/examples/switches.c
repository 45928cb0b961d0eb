// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Lists a trace's instances, then its context switches on CLOCK_MONOTONIC.
 *
 *   cc switches.c $(pkg-config --cflags --libs libticktrace) -o switches && ./switches trace.dat
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <ticktrace/ticktrace.h>

static struct tt_trace *open_switches(const char *path)
{
	struct tt_options *options = tt_options_new();
	struct tt_trace *trace = NULL;

	if (options && tt_options_set_timeline(options, "mono") == 0 &&
	    tt_options_add_filter(options, "sched_switch", false) == 0)
		trace = tt_open(path, options);
	tt_options_free(options);
	return trace;
}

static void print_switch(const struct tt_event *event, const struct tt_field *next_comm,
			 const struct tt_field *next_pid)
{
	size_t length;
	const char *next = tt_event_string(event, next_comm, &length);

	printf("%" PRIu64 " cpu %u: %s -> %.*s (%" PRId64 ")\n", tt_event_time(event),
	       tt_event_cpu(event), tt_event_comm(event), (int)length, next,
	       tt_event_integer(event, next_pid, 0));
}

int main(int argc, char **argv)
{
	struct tt_trace *trace = open_switches(argc > 1 ? argv[1] : "trace.dat");
	const struct tt_instance *instance;
	const struct tt_event *event;
	int found;

	if (!trace)
		errx(1, "%s", tt_error());
	for (size_t i = 0; (instance = tt_instance_at(trace, i)); i++)
		printf("instance '%s': %s, within %" PRIu64 " ns\n", tt_instance_name(instance),
		       tt_instance_clock(instance), tt_instance_bound_ns(instance));

	const struct tt_type *type = tt_find_type(trace, "sched:sched_switch");

	if (!type)
		errx(1, "%s", tt_error());
	/* Fields are looked up once, and not for each event. */
	const struct tt_field *next_comm = tt_find_field(type, "next_comm");
	const struct tt_field *next_pid = tt_find_field(type, "next_pid");

	while ((found = tt_next(trace, &event)) > 0) {
		if (tt_event_type(event) == type)
			print_switch(event, next_comm, next_pid);
	}
	if (found < 0)
		warnx("%s", tt_error());
	tt_close(trace);
	return found < 0;
}
