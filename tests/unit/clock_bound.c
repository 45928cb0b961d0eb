// SPDX-License-Identifier: LGPL-2.1-or-later
/* The stated bound against the truth, over random histories of the clocks. */
#include <stdio.h>
#include <sys/mman.h>

#include "clock_history.h"
#include "timeline/times.h"
#include "unit.h"

#define HISTORIES 10000
#define EVENTS 48
/* The first round's samples are all taken by then. */
#define FIRST_EVENT_NS 40000

static const enum clock_id clocks[] = { CLK_MONO, CLK_MONO_RAW, CLK_BOOT,
					CLK_TAI,  CLK_LOCAL,	CLK_TSC };

struct trial {
	unsigned number;
	struct history history;
	struct clock_model *model;
	uint64_t times[EVENTS];
	bool starts_page[EVENTS];
};

/* How often each kind of claim was put to the test, so that none passes for lack of cases. */
static unsigned known_bounds, tight_bounds, undisturbed_events;

static int compare_times(const void *a, const void *b)
{
	return compare_values(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Half of the events crowd around the changes, where the errors are largest. */
static void plan_events(struct trial *trial)
{
	struct history *history = &trial->history;
	uint64_t *seed = &history->seed, page_events = random_size(seed, 1, EVENTS);
	uint64_t first = history->rounds[0] + FIRST_EVENT_NS;
	uint64_t last = history->rounds[history->round_count - 1] - 2000;

	for (size_t i = 0; i < EVENTS; i++) {
		size_t gap = random_below(seed, history->round_count - 1);
		uint64_t change = history->states[random_below(seed, history->state_count)].since;
		uint64_t time = history->rounds[gap] +
				random_below(seed, history->rounds[gap + 1] - history->rounds[gap]);

		if (i % 2 && change)
			time = change +
			       (random_below(seed, 2) ? 1 : -1) * random_size(seed, 1, NS_PER_MS);
		trial->times[i] = MIN(MAX(time, first), last);
		trial->starts_page[i] = !i || !random_below(seed, page_events);
	}
	qsort(trial->times, EVENTS, sizeof(uint64_t), compare_times);
}

/* Whether the wall clock was set, or the machine slept, between the rounds around @time. */
static bool is_in_doubt(const struct history *history, uint64_t time)
{
	for (size_t round = 1; round < history->round_count; round++) {
		uint64_t first = history->rounds[round - 1], last = history->rounds[round];

		for (size_t i = 1; i < history->state_count; i++) {
			const struct clock_state *state = &history->states[i];

			if (state->kind != CHANGE_RATE && state->since > first &&
			    state->since < last && time >= first && time <= last + FIRST_EVENT_NS)
				return true;
		}
	}
	return false;
}

static void check_event(const struct trial *trial, size_t event, enum clock_id from,
			enum clock_id to, uint64_t shown, uint64_t bound)
{
	uint64_t truth = history_read(&trial->history, to, trial->times[event]);
	uint64_t error = shown > truth ? shown - truth : truth - shown;

	if (error <= bound)
		return;
	fprintf(stderr,
		"history %u, %s to %s, event %zu: off by %" PRIu64 " ns, bound %" PRIu64 "\n",
		trial->number, clock_name(from), clock_name(to), event, error, bound);
	MUST(error <= bound);
}

/* Reads one CPU's events as a feed does, from pages that hide a step back as the kernel's do. */
static void check_stream(const struct trial *trial, enum clock_id from, enum clock_id to)
{
	const struct history *history = &trial->history;
	struct stream_times times = {};
	uint64_t reading = 0, stamp = 0, bound = 0;
	bool holds_others =
		!history->goes_back && to == CLK_MONO && (from == CLK_TAI || from == CLK_BOOT);

	if (clock_conversion_init(&times.conversion, trial->model, from, 0, to) < 0)
		return;
	for (size_t i = 0; i < EVENTS; i++) {
		uint64_t now = history_read(history, from, trial->times[i]);

		if (trial->starts_page[i])
			clock_conversion_new_page(&times.conversion, now, stamp);
		stamp = trial->starts_page[i] ? now : stamp + (now - MIN(reading, now));
		reading = now;
		uint64_t shown = stream_times_apply(&times, stamp);

		if (!i)
			bound = bound_add(times.conversion.bound_ns,
					  clock_conversion_excess(&times.conversion, stamp));
		check_event(trial, i, from, to, shown, bound);
		if (holds_others && history->has_jumps && !is_in_doubt(history, trial->times[i])) {
			check_event(trial, i, from, to, shown, times.conversion.steady_bound_ns);
			undisturbed_events++;
		}
	}
	known_bounds += bound != BOUND_UNKNOWN;
	if (history->recorder == RECORDER_WATCHING && !history->has_jumps &&
	    history->has_perf_page && to == CLK_MONO) {
		MUST(bound < 50 * NS_PER_US);
		tight_bounds++;
	}
}

TEST(no_history_of_slews_steps_and_suspends_makes_a_bound_lie)
{
	AUTO_CLOSE int log = memfd_create("log", 0);
	static struct trial trial;

	for (trial.number = 0; trial.number < HISTORIES; trial.number++) {
		CLEANUP(calibration_free) struct calibration calibration = {};

		history_make(&trial.history, trial.number);
		history_record(&trial.history, log, &calibration);
		plan_events(&trial);
		trial.model = clock_model_build(&calibration);
		MUST(trial.model);
		/* Onto the default timeline, and onto one of the others that count nanoseconds. */
		for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
			check_stream(&trial, clocks[i], CLK_MONO);
			check_stream(&trial, clocks[i], clocks[1 + trial.number % 4]);
		}
		clock_model_free(trial.model);
	}
	printf("%u known bounds, %u tight ones, %u events beside a step\n", known_bounds,
	       tight_bounds, undisturbed_events);
	MUST(known_bounds > 9 * HISTORIES && tight_bounds > HISTORIES / 2);
	MUST(undisturbed_events > 10 * HISTORIES);
}
