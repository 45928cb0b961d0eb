// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/clocks/clock_survey.h"

#include <fcntl.h>
#include <sched.h>
#include <time.h>

#include "base/cpu_visit.h"
#include "base/endian.h"
#include "base/log.h"

#define LEAST_ROUNDS 64
#define BURST 16
/* A marker's id. Its other four bytes count a clock's markers. */
#define TRIAL_MARKER 0x7474

struct trial_writer {
	int fd;
	uint32_t written;
	uint64_t best_burst, best_refusals;
};

static uint64_t raw_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * NS_PER_SEC + now.tv_nsec;
}

/*
 * A write of one byte is refused before it gets to the buffer, and so times the system call alone.
 */
static uint64_t time_burst(struct trial_writer *writer, bool refused)
{
	uint64_t start = raw_now();

	for (int i = 0; i < BURST; i++) {
		const uint32_t marker[] = { TRIAL_MARKER, writer->written };

		writer->written += write(writer->fd, marker, refused ? 1 : sizeof(marker)) > 1;
	}
	return raw_now() - start;
}

/* The CPUs on which the trials write. One that will not run us is left out from then on. */
struct tour {
	struct cpu_visit *visit;
	struct cpu_set cpus;
	unsigned cpu;
};

static void tour_free(struct tour *tour)
{
	cpu_visit_close(tour->visit);
}

static int count_cpus(const struct tour *tour)
{
	return CPU_COUNT_S(sizeof(tour->cpus), tour->cpus.bits);
}

/* False if no CPU is left to go to. */
static bool visit_next_cpu(struct tour *tour)
{
	while (count_cpus(tour)) {
		tour->cpu = (tour->cpu + 1) % CPU_LIMIT;
		if (!cpu_set_has(&tour->cpus, tour->cpu))
			continue;
		if (cpu_visit_begin(tour->visit, tour->cpu) == 0)
			return true;
		log_warning("%s, so the clocks are not tried there", error_message());
		CPU_CLR_S(tour->cpu, sizeof(tour->cpus), tour->cpus.bits);
	}
	return false;
}

/* A clock's bursts lie close together on different CPUs, where any skew shows as a step back. */
static void run_rounds(struct trial_writer *writer, struct tour *tour)
{
	int rounds = MAX(LEAST_ROUNDS, count_cpus(tour) + 1);

	writer->best_burst = writer->best_refusals = UINT64_MAX;
	for (int round = 0; round < rounds; round++) {
		bool visits = visit_next_cpu(tour), pauses = round % 4 == 3;
		uint64_t burst = time_burst(writer, false);
		uint64_t refusals = pauses ? time_burst(writer, true) : UINT64_MAX;

		if (visits)
			cpu_visit_end(tour->visit);
		writer->best_burst = MIN(writer->best_burst, burst);
		writer->best_refusals = MIN(writer->best_refusals, refusals);
		if (pauses)
			usleep(1500); /* so that the rounds span a few ticks of the coarsest clock
				       */
	}
}

static int run_trial(struct clock_trial *trial, struct tour *tour)
{
	AUTO_CLOSE int fd = kernel_open(trial->instance, "trace_marker_raw", O_WRONLY);
	struct trial_writer writer = { .fd = fd };

	TRY(fd);
	run_rounds(&writer, tour);
	trial->cost_ns = (writer.best_burst - MIN(writer.best_refusals, writer.best_burst)) / BURST;
	return 0;
}

static int run_trials(pid_t command, void *context)
{
	struct clock_survey *survey = context;
	CLEANUP(tour_free) struct tour tour = { .visit = cpu_visit_open() };

	if (!tour.visit)
		return error_code();
	if (sched_getaffinity(0, sizeof(tour.cpus), tour.cpus.bits))
		return fail_errno("cannot find out which CPUs may be used");
	array_for_each(trial, &survey->trials)
		TRY(run_trial(trial, &tour));
	return 0;
}

int clock_survey_plan(struct clock_survey *survey, struct plan *plan, struct observer *observer)
{
	AUTO_NAMES clocks = {};

	TRY(kernel_init());
	TRY(kernel_words("", "trace_clock", " []\n", &clocks));
	array_for_each(clock, &clocks.all) {
		struct plan_instance *instance = plan_private_instance(plan, *clock);

		if (!instance || !(instance->clock = plan_keep(plan, *clock)))
			return error_code();
		TRY(texts_add(&instance->options, "markers"));
		TRY(array_append(&survey->trials, (struct clock_trial){ instance->name }));
	}
	*observer = (struct observer){ .started = run_trials, .context = survey };
	return 0;
}

struct stamp {
	uint32_t number;
	uint64_t value;
};

struct stamps {
	ARRAY(struct stamp) all;
};

static void stamps_free(struct stamps *stamps)
{
	array_free(&stamps->all);
}

static int by_number(const void *a, const void *b)
{
	return compare_values(((const struct stamp *)a)->number, ((const struct stamp *)b)->number);
}

/* The markers are the only events: eight bytes that all events have, the id, and the number. */
static int read_stamps(struct stamps *stamps, struct timeline *timeline,
		       const struct stream *stream)
{
	for (const struct record *record; (record = timeline_next_in(timeline, stream->index));)
		if (record->size >= 16 &&
		    load_u32(record->data + 8, HOST_BIG_ENDIAN) == TRIAL_MARKER)
			TRY(array_append(&stamps->all, ((struct stamp){ load_u32(record->data + 12,
										 HOST_BIG_ENDIAN),
									record->raw_ts })));
	return 0;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static int read_trial(struct clock_trial *trial, struct timeline *timeline)
{
	CLEANUP(stamps_free) struct stamps stamps = {};
	uint64_t step = 0;

	array_for_each(stream, &timeline->streams)
		TRY(stream->track == trial->summary->track ? read_stamps(&stamps, timeline, stream)
							   : 0);
	array_sort(&stamps.all, by_number);
	trial->event_count = stamps.all.count;
	for (size_t i = 1; i < stamps.all.count; i++) {
		uint64_t before = stamps.all.items[i - 1].value, now = stamps.all.items[i].value;

		trial->backward_steps += now < before;
		step = common_divisor(step, now - MIN(before, now));
	}
	if (trial->summary->frequency_hz > 0)
		trial->resolution_ns = (double)step * 1e9 / trial->summary->frequency_hz;
	return 0;
}

int clock_survey_read(struct clock_survey *survey, struct timeline *timeline,
		      const struct clock_summaries *summaries)
{
	array_for_each(trial, &survey->trials) {
		array_for_each(summary, &summaries->instances)
			if (streq(summary->track->instance->name, trial->instance))
				trial->summary = summary;
		if (!trial->summary)
			return fail(ENODATA, "the trace lacks instance %s", trial->instance);
		TRY(read_trial(trial, timeline));
	}
	return clock_survey_advise(survey);
}

void clock_survey_free(struct clock_survey *survey)
{
	array_free(&survey->trials);
	buffer_free(&survey->advice);
}
