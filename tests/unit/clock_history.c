// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock_history.h"

#include <math.h>

#include "clock/probe.h"
#include "clock/sample_log.h"
#include "clock/timekeeper.h"
#include "file/clock_series.h"
#include "unit.h"

#define UNIT_MULT (1U << 23)
#define EPOCH (1800000000 * NS_PER_SEC)
#define CYCLES_PER_NS 2.5L
/* From one clock's sample to the next one's. */
#define SAMPLE_SPACING_NS 4000
#define ROUND_NS (10 * SAMPLE_SPACING_NS)

uint64_t random_size(uint64_t *seed, uint64_t least, uint64_t most)
{
	return (uint64_t)((double)least * pow((double)most / (double)least,
					      (double)random_below(seed, 1001) / 1000));
}

static int64_t random_sign(uint64_t *seed)
{
	return random_below(seed, 2) ? 1 : -1;
}

static void plan_rounds(struct history *history)
{
	uint64_t *seed = &history->seed, time = random_size(seed, NS_PER_SEC, 100000 * NS_PER_SEC);
	uint64_t usual_gap = random_size(seed, NS_PER_MS, 100 * NS_PER_SEC);

	history->round_count = 2 + random_below(seed, ROUND_LIMIT - 1);
	for (size_t i = 0; i < history->round_count; i++) {
		history->rounds[i] = time;
		time += random_below(seed, 4) ? usual_gap
					      : random_size(seed, 2 * ROUND_NS, 1000 * NS_PER_SEC);
	}
}

/* Where nothing watches, the bound allows for 1000 ppm. The kernel allows a tenth. */
static uint32_t random_mult(struct history *history)
{
	uint64_t most = history->recorder == RECORDER_WATCHING ? UNIT_MULT / 10 : UNIT_MULT / 1000;

	return UNIT_MULT + random_sign(&history->seed) * random_size(&history->seed, 1, most);
}

static void suspend(uint64_t *seed, struct clock_state *state, bool tsc_restarts)
{
	int64_t sleep = (int64_t)random_size(seed, NS_PER_MS, 100000 * NS_PER_SEC);

	state->sleep_offset += sleep;
	state->local_offset += (int64_t)random_size(seed, 1, sleep);
	state->tsc_offset = tsc_restarts ? (int64_t)(random_below(seed, NS_PER_SEC) - state->since)
					 : state->tsc_offset + sleep;
}

static void add_change(struct history *history, uint64_t time, enum change_kind kind)
{
	struct clock_state *state = &history->states[history->state_count++];
	const struct clock_state *before = state - 1;
	bool undoes = before->kind == kind && random_below(&history->seed, 2);
	int64_t sign = history->goes_back ? random_sign(&history->seed) : 1;

	*state = *before;
	state->mono += (long double)(time - before->since) * before->mult / UNIT_MULT;
	state->since = time;
	state->kind = kind;
	if (kind == CHANGE_RATE)
		state->mult = undoes ? before[-1].mult : random_mult(history);
	else if (kind == CHANGE_SUSPEND)
		suspend(&history->seed, state, history->goes_back);
	else if (undoes && history->goes_back)
		state->wall_offset = before[-1].wall_offset;
	else
		state->wall_offset +=
			sign * (int64_t)random_size(&history->seed, 10, 10000 * NS_PER_SEC);
	history->has_jumps |= kind != CHANGE_RATE;
}

static int compare_times(const void *a, const void *b)
{
	return compare_values(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Changes come in bursts, so that several often fall between the same two rounds. */
static void plan_changes(struct history *history)
{
	uint64_t *seed = &history->seed, times[CHANGE_LIMIT];
	size_t count = random_size(seed, 1, CHANGE_LIMIT + 1) - 1, gap = 0;
	unsigned kinds = 1 + random_below(seed, 3);

	for (size_t i = 0; i < count; i++) {
		if (!i || random_below(seed, 2))
			gap = random_below(seed, history->round_count - 1);
		uint64_t start = history->rounds[gap] + ROUND_NS;

		times[i] = start + random_below(seed, history->rounds[gap + 1] - start - 5000);
	}
	qsort(times, count, sizeof(*times), compare_times);
	for (size_t i = 0; i < count; i++) {
		if (times[i] > history->states[history->state_count - 1].since + 2000)
			add_change(history, times[i], CHANGE_RATE + random_below(seed, kinds));
	}
}

void history_make(struct history *history, uint64_t seed)
{
	*history = (struct history){ .seed = seed, .state_count = 1 };
	history->recorder = random_below(&history->seed, RECORDER_KINDS);
	history->goes_back = random_below(&history->seed, 2);
	history->has_perf_page = random_below(&history->seed, 4);
	history->widest_bracket_ns = random_size(&history->seed, 10, 1000);
	plan_rounds(history);
	history->states[0] = (struct clock_state){ .mult = random_mult(history),
						   .wall_offset = EPOCH,
						   .local_offset = NS_PER_SEC };
	plan_changes(history);
}

static const struct clock_state *state_at(const struct history *history, uint64_t time)
{
	const struct clock_state *state = &history->states[history->state_count - 1];

	while (state->since > time)
		state--;
	return state;
}

static uint64_t mono_at(const struct clock_state *state, uint64_t time)
{
	return (uint64_t)(state->mono +
			  (long double)(time - state->since) * state->mult / UNIT_MULT);
}

uint64_t history_read(const struct history *history, enum clock_id clock, uint64_t time)
{
	const struct clock_state *state = state_at(history, time);

	switch (clock) {
	case CLK_MONO_RAW:
		return time;
	case CLK_LOCAL:
		return time + time / 20000000 + state->local_offset;
	case CLK_TSC:
		return (uint64_t)((time + state->tsc_offset) * CYCLES_PER_NS);
	case CLK_MONO:
		return mono_at(state, time);
	case CLK_BOOT:
		return mono_at(state, time) + state->sleep_offset;
	default:
		return mono_at(state, time) + state->sleep_offset + state->wall_offset;
	}
}

struct recorder {
	struct history *history;
	struct rate_history rates;
	struct buffer log;
	struct clock_traits traits; /* of the clock that is being sampled */
};

static void log_sample(const struct clock_sample *sample, void *context)
{
	struct recorder *recorder = context;

	sample_log_add(&recorder->log, &recorder->traits, 0, sample);
}

static void add_update(struct recorder *recorder, uint64_t time, bool by_task)
{
	struct timekeeper_update update = { time + random_below(&recorder->history->seed, 2000),
					    state_at(recorder->history, time)->mult, by_task };

	MUST_SUCCEED(array_append(&recorder->rates.updates, update));
}

/* Does what evidence_gather() does with a real kernel, and returns the wall clock's evidence. */
static uint8_t gather(struct recorder *recorder, size_t round)
{
	struct history *history = recorder->history;
	bool was_set = !round || history->recorder == RECORDER_ABSENT;
	bool loses = history->recorder == RECORDER_LOSING && !random_below(&history->seed, 6);

	for (size_t i = 1; round && i < history->state_count; i++) {
		const struct clock_state *state = &history->states[i];

		if (state->since < history->rounds[round - 1] ||
		    state->since > history->rounds[round])
			continue;
		was_set |= state->kind != CHANGE_RATE;
		if (!loses)
			add_update(recorder, state->since, true);
	}
	add_update(recorder, history->rounds[round] - 2500, false);
	if (loses || history->recorder >= RECORDER_BLIND)
		rate_history_lose(&recorder->rates);
	if (!was_set)
		return 0;
	return round && rate_history_calls(&recorder->rates) == 1 ? SET_ONCE : SET_UNCOUNTED;
}

static struct clock_sample take_sample(struct recorder *recorder, uint64_t time)
{
	struct history *history = recorder->history;
	uint32_t error = 2 + random_below(&history->seed, history->widest_bracket_ns);
	int64_t miss = (int64_t)random_below(&history->seed, 2 * error - 1) - error + 1;

	return (struct clock_sample){ history_read(history, recorder->traits.reference, time) +
					      miss,
				      history_read(history, recorder->traits.clock, time), error };
}

static void take_round(struct recorder *recorder, size_t round)
{
	static const enum clock_id clocks[] = { CLK_LOCAL, CLK_MONO, CLK_BOOT, CLK_TAI, CLK_TSC };
	const struct host_clocks host = { .one_oscillator = true };
	const struct perf_conversion perf = { { recorder->history->has_perf_page ? 858993459 : 0,
						31 } };
	uint8_t wall_evidence = gather(recorder, round);

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		recorder->traits = probe_traits(clocks[i], &host, &perf, clocks[i] == CLK_LOCAL);
		struct clock_sample sample = take_sample(
			recorder, recorder->history->rounds[round] + i * SAMPLE_SPACING_NS);

		sample.evidence = clocks[i] == CLK_TAI ? wall_evidence : 0;
		if (clocks[i] == CLK_MONO)
			rate_history_explain(&recorder->rates, sample, log_sample, recorder);
		else
			log_sample(&sample, recorder);
	}
}

static void pass_through_file(struct calibration *calibration)
{
	CLEANUP(header_free) struct trace_header header = {};

	MUST(header_add_instance(&header, "", "mono", 4096));
	MUST_SUCCEED(extension_add_calibration(&header, calibration));
	calibration_free(calibration);
	MUST_SUCCEED(extension_get_calibration(&header, calibration));
}

void history_record(struct history *history, int fd, struct calibration *calibration)
{
	CLEANUP(sample_store_free) struct sample_store store = {};
	struct recorder recorder = { history };

	MUST_SUCCEED(ftruncate(fd, 0));
	for (size_t round = 0; round < history->round_count; round++) {
		take_round(&recorder, round);
		if (round + 1 < history->round_count && random_below(&history->seed, 4))
			continue;
		MUST_SUCCEED(sample_store_add(&store, fd, buffer_span(&recorder.log)));
		recorder.log.size = 0;
	}
	MUST_SUCCEED(calibration_replay_file(calibration, fd, "the log"));
	pass_through_file(calibration);
	rate_history_free(&recorder.rates);
	buffer_free(&recorder.log);
}
