// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/timekeeper.h"

#include <math.h>

#include "clock/gap.h"

/* A new rate counts from a moment shortly before the probe fires, with interrupts off. */
#define UPDATE_DELAY_NS 2000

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
	long double error_ns; /* from not knowing just when the rate changed */
};

static void integrate_to(struct integral *integral, uint64_t time, uint32_t next_mult)
{
	time = MAX(time, integral->time);
	integral->sum += (long double)integral->mult * (time - integral->time);
	integral->error_ns +=
		UPDATE_DELAY_NS * fabsl((long double)next_mult - integral->mult) / next_mult;
	integral->time = time;
	integral->mult = next_mult;
}

/*
 * Every gap must give the same ratio between the multiplier and mono's rate. One that does not has
 * had a change that the probe missed, or the probe reads something else than the multiplier.
 */
static bool fits_earlier_gaps(struct rate_history *history, const struct integral *whole,
			      const struct clock_sample *sample, long double error_ns)
{
	long double elapsed = (long double)sample->value - history->last.value;
	long double noise = 2 * (error_ns + history->resolution_ns + ROUNDING_NS);
	long double least = whole->sum / (elapsed + noise);
	long double most = elapsed > noise ? whole->sum / (elapsed - noise) : INFINITY;
	bool fits =
		!history->most_unit || (least <= history->most_unit && most >= history->least_unit);
	bool narrows = fits && history->most_unit;

	history->least_unit = narrows ? fmaxl(least, history->least_unit) : least;
	history->most_unit = narrows ? fminl(most, history->most_unit) : most;
	return fits;
}

/* Emits the corners among the first @count updates. False if they do not explain the gap. */
static bool emit_corners(struct rate_history *history, size_t count, struct clock_sample *sample,
			 sample_sink emit, void *context)
{
	const struct timekeeper_update *updates = history->updates.items;
	const struct clock_sample *last = &history->last;
	struct integral whole = { last->reference, history->mult }, part = whole;

	for (size_t i = 0; i < count; i++)
		integrate_to(&whole, updates[i].time, updates[i].mult);
	integrate_to(&whole, sample->reference, whole.mult);
	long double error_ns = MAX(last->error_ns, sample->error_ns) + whole.error_ns;

	if (sample->value <= last->value || whole.sum <= 0 || error_ns > UINT32_MAX / 4 ||
	    !fits_earlier_gaps(history, &whole, sample, error_ns))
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
					     .error_ns =
						     (uint32_t)ceill(error_ns + whole.error_ns) + 1,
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
