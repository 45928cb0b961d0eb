// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/timekeeper.h"

#include <math.h>

#include "clock/gap.h"

/*
 * A new rate counts from a moment before the probe fires. Interrupts are off in between, so the
 * first delay is the rule. The others are for a gap that does not add up with it, as when a
 * hypervisor has taken the CPU away.
 */
static const long double update_delays_ns[] = { 2e3L, 6e4L, 2e6L };

int rate_history_calls(const struct rate_history *history)
{
	int calls = 0;

	array_for_each(update, &history->updates)
		calls += update->by_task;
	return history->blind_gaps || !history->mult ? -1 : calls;
}

static int compare_updates(const void *a, const void *b)
{
	return compare_values(((const struct timekeeper_update *)a)->time,
			      ((const struct timekeeper_update *)b)->time);
}

/* The multiplier, summed over the nanoseconds of mono_raw since the last sample. */
struct integral {
	uint64_t time;
	uint32_t mult;
	long double sum;
	long double changes; /* the sum of the fractions by which the rate changed */
};

static void integrate_to(struct integral *integral, uint64_t time, uint32_t next_mult)
{
	time = MAX(time, integral->time);
	integral->sum += (long double)integral->mult * (time - integral->time);
	integral->changes += fabsl((long double)next_mult - integral->mult) / next_mult;
	integral->time = time;
	integral->mult = next_mult;
}

/*
 * Every gap must give the same ratio between the multiplier and mono's rate. One that does not has
 * had a change that the probe missed, or the probe reads something else than the multiplier.
 * Returns the error of a point on the gap's line, or INFINITY if it does not fit.
 */
static long double check_gap(struct rate_history *history, const struct integral *whole,
			     const struct clock_sample *sample)
{
	long double elapsed = reading_difference(sample->value, history->last.value), least = 0,
		    most = 0;
	long double bracket_ns = MAX(history->last.error_ns, sample->error_ns);

	for (size_t i = 0; i < ARRAY_SIZE(update_delays_ns); i++) {
		long double late_ns = update_delays_ns[i] * whole->changes;
		long double noise =
			2 * (bracket_ns + late_ns + history->resolution_ns + ROUNDING_NS);

		least = fmaxl(whole->sum / (elapsed + noise), history->least_unit);
		most = fminl(elapsed > noise ? whole->sum / (elapsed - noise) : INFINITY,
			     history->most_unit ?: INFINITY);
		if (least > most)
			continue;
		/* Only a gap in which no delay can have mattered is held against later ones. */
		if (update_delays_ns[ARRAY_SIZE(update_delays_ns) - 1] * whole->changes < noise) {
			history->least_unit = least;
			history->most_unit = most;
		}
		return bracket_ns + 2 * late_ns;
	}
	/* The ratio itself may have changed, with the clock source. */
	history->least_unit = history->most_unit = 0;
	return INFINITY;
}

/* Emits the corners among the first @count updates. False if they do not explain the gap. */
static bool emit_corners(struct rate_history *history, size_t count, struct clock_sample *sample,
			 sample_sink emit, void *context)
{
	const struct timekeeper_update *updates = history->updates.items;
	const struct clock_sample *last = &history->last;
	struct integral whole = { .time = last->reference, .mult = history->mult }, part = whole;

	for (size_t i = 0; i < count; i++)
		integrate_to(&whole, updates[i].time, updates[i].mult);
	integrate_to(&whole, sample->reference, whole.mult);
	long double error_ns = sample->value > last->value && whole.sum > 0
				       ? check_gap(history, &whole, sample)
				       : INFINITY;

	if (error_ns >= UINT32_MAX / 2)
		return false;
	for (size_t i = 0; i < count; i++) {
		bool changes = updates[i].mult != part.mult;

		integrate_to(&part, updates[i].time, updates[i].mult);
		if (!changes || part.time <= last->reference)
			continue;
		emit(&(struct clock_sample){ .reference = part.time,
					     .value = last->value +
						      llroundl((sample->value - last->value) *
							       part.sum / whole.sum),
					     .error_ns = (uint32_t)ceill(error_ns) + 1,
					     .evidence = RATE_WATCHED },
		     context);
	}
	return true;
}

void rate_history_explain(struct rate_history *history, struct clock_sample sample,
			  sample_sink emit, void *context)
{
	size_t count = 0;

	array_sort(&history->updates, compare_updates);
	while (count < history->updates.count &&
	       history->updates.items[count].time < sample.reference)
		count++;
	if (history->has_sample && history->mult && !history->blind_gaps &&
	    emit_corners(history, count, &sample, emit, context))
		sample.evidence |= RATE_WATCHED;
	emit(&sample, context);
	if (history->blind_gaps == 2)
		history->mult = 0;
	else if (count)
		history->mult = history->updates.items[count - 1].mult;
	history->blind_gaps -= history->blind_gaps > 0;
	history->has_sample = true;
	history->last = sample;
	history->updates.count -= count;
	if (count)
		memmove(history->updates.items, history->updates.items + count,
			history->updates.count * sizeof(struct timekeeper_update));
}

void rate_history_free(struct rate_history *history)
{
	array_free(&history->updates);
}
