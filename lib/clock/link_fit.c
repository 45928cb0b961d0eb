// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/link_fit.h"

#include <math.h>

#include "clock/gap.h"

/* How far two oscillators' rates may move against each other in a run: some degrees of warming. */
#define OSCILLATOR_WANDER 10e-6L
/* The same for a clock that NTP steers: twice its limit. */
#define STEERED_WANDER 1000e-6L
/* Until two brackets lie far enough apart to tell, a nanosecond is taken to be this good. */
#define NOMINAL_RATE_ERROR 1e-3L
#define STEEPEST_SLOPE 1e9L
#define BISECTIONS 90
#define SLICES 16
/* Closer knots would turn the brackets' noise into changes of rate. */
#define KNOT_SPACING_NS (2 * NS_PER_SEC)

/* What is known of the near clock at one far reading. All count from the first bracket. */
struct point {
	uint64_t reading;
	long double at, low, high;
};

struct fit {
	ARRAY(struct point) points; /* in the order of the far clock */
	uint64_t far_origin, near_origin;
	long double least_slope, most_slope; /* near nanoseconds to a far tick, on the whole */
	long double swing;		     /* how far that may vary from moment to moment */
};

static void fit_free(struct fit *fit)
{
	array_free(&fit->points);
}

static int compare_points(const void *left, const void *right)
{
	return compare_values(((const struct point *)left)->reading,
			      ((const struct point *)right)->reading);
}

static int add_point(struct fit *fit, uint64_t reading, long double low, long double high)
{
	struct point point = { .reading = reading,
			       .at = reading_difference(reading, fit->far_origin),
			       .low = low,
			       .high = high };

	return array_append(&fit->points, point);
}

static int list_points(struct fit *fit, const struct clock_link *link, uint32_t cpu)
{
	array_for_each(bracket, &link->brackets) {
		if (cpu != ANY_CPU && bracket->cpu != cpu)
			continue;
		if (!fit->points.count) {
			fit->far_origin = bracket->heard;
			fit->near_origin = bracket->sent;
		}
		TRY(add_point(fit, bracket->heard,
			      reading_difference(bracket->sent, fit->near_origin), INFINITY));
		TRY(add_point(fit, bracket->answered, -INFINITY,
			      reading_difference(bracket->returned, fit->near_origin)));
	}
	array_sort(&fit->points, compare_points);
	return 0;
}

/* Whether a line of this slope that passes under each high point misses a later low one. */
static bool is_too_flat(const struct fit *fit, long double slope)
{
	long double ceiling = INFINITY;

	array_for_each(point, &fit->points) {
		if (point->low - slope * point->at > ceiling)
			return true;
		ceiling = fminl(ceiling, point->high - slope * point->at);
	}
	return false;
}

static bool is_not_too_steep(const struct fit *fit, long double slope)
{
	long double floor = -INFINITY;

	array_for_each(point, &fit->points) {
		if (point->high - slope * point->at < floor)
			return false;
		floor = fmaxl(floor, point->low - slope * point->at);
	}
	return true;
}

/* The slope at which @holds stops holding. It is that of a tangent to the points' convex hulls. */
static long double find_slope(const struct fit *fit, bool (*holds)(const struct fit *, long double))
{
	long double below = 0, above = STEEPEST_SLOPE;

	for (int i = 0; i < BISECTIONS; i++) {
		long double middle = (below + above) / 2;

		*(holds(fit, middle) ? &below : &above) = middle;
	}
	return above;
}

static long double wander_of(enum clock_id clock)
{
	return clock == CLK_MONO_RAW || clock_is_per_cpu(clock) ? OSCILLATOR_WANDER
								: STEERED_WANDER;
}

/* The slopes of the straight lines through all brackets, or with a *@bend those which show that
 * there is none. */
static int find_slopes(struct fit *fit, enum clock_id clock, long double *bend)
{
	long double least = find_slope(fit, is_too_flat), most = find_slope(fit, is_not_too_steep);

	if (least < most * (1 - KERNEL_WANDER)) {
		if (!clock_counts_ns(clock))
			return fail(ENOLINK, "too few round trips to know the far clock's rate");
		least = fmaxl(least, 1 - NOMINAL_RATE_ERROR);
		most = fminl(most, 1 + NOMINAL_RATE_ERROR);
	}
	fit->least_slope = fminl(least, most);
	fit->most_slope = fmaxl(least, most);
	*bend = least - most;
	return 0;
}

/* Narrows each point by what its neighbours allow. False if they contradict each other. */
static bool tighten(struct point *first, size_t count, long double least, long double most)
{
	struct point *last = first + count - 1;
	bool agree = true;

	for (struct point *point = first + 1; point <= last; point++) {
		long double ticks = point->at - point[-1].at;

		point->low = fmaxl(point->low, point[-1].low + least * ticks);
		point->high = fminl(point->high, point[-1].high + most * ticks);
	}
	for (struct point *point = last; point > first; point--) {
		long double ticks = point->at - point[-1].at;

		point[-1].low = fmaxl(point[-1].low, point->low - most * ticks);
		point[-1].high = fminl(point[-1].high, point->high - least * ticks);
		agree &= point->low <= point->high + ROUNDING_NS;
	}
	return agree;
}

/*
 * The mean rate is unknown but does not change, so each slice of its range is tried by itself. A
 * point gets the widest of what the slices leave of it. Returns whether any slice is possible.
 */
static int tighten_by_slices(struct fit *fit, unsigned slices, long double wander)
{
	size_t count = fit->points.count, size = count * sizeof(struct point);
	AUTO_FREE struct point *measured = allocate(2, size);
	long double width = (fit->most_slope - fit->least_slope) / slices;
	struct point *trial = measured + count;
	bool agree = false;

	if (!measured)
		return -ENOMEM;
	memcpy(measured, fit->points.items, size);
	for (unsigned slice = 0; slice < slices; slice++) {
		long double least = fit->least_slope + slice * width;

		if (!tighten(memcpy(trial, measured, size), count, least - wander,
			     least + width + wander))
			continue;
		for (size_t i = 0; i < count; i++) {
			struct point *point = &fit->points.items[i];

			point->low = agree ? fminl(point->low, trial[i].low) : trial[i].low;
			point->high = agree ? fmaxl(point->high, trial[i].high) : trial[i].high;
		}
		agree = true;
	}
	fit->swing = width + 2 * wander;
	return agree;
}

/* Allows more and more wander until the brackets agree. Returns 0 if only a step explains them. */
static int find_envelope(struct fit *fit, const struct clock_link *link, uint32_t cpu)
{
	long double bend;

	TRY(list_points(fit, link, cpu));
	if (!fit->points.count)
		return fail(ENOLINK, "no round trip was measured");
	TRY(find_slopes(fit, link->far_clock, &bend));
	long double wander = fmaxl(wander_of(link->far_clock) * fit->most_slope, 2 * bend);

	while (wander < KERNEL_WANDER * fit->most_slope) {
		int agree = tighten_by_slices(fit, bend > 0 ? 1 : SLICES, wander);

		if (agree)
			return agree;
		wander *= 4;
	}
	tighten(fit->points.items, fit->points.count, 0, fit->most_slope);
	return 0;
}

int link_map_add_knot(struct clock_map *map, uint64_t value, uint64_t reference)
{
	const struct map_knot *last = map->knots.count ? array_last(&map->knots) : NULL;

	if (last && (value <= last->on[AXIS_VALUE] || reference <= last->on[AXIS_REFERENCE]))
		return 0;
	if (!last && (!array_push(&map->segments) || !array_push(&map->runs)))
		return -ENOMEM;
	map->segments.items->last = map->runs.items->last = map->knots.count;
	return array_append(&map->knots, ((struct map_knot){ .on = { value, reference } }));
}

static int add_middle(struct clock_map *map, const struct fit *fit, const struct point *point)
{
	long double middle = fmaxl(fminl((point->low + point->high) / 2, 0x1p62L), -0x1p62L);

	return link_map_add_knot(map, point->reading, fit->near_origin + llroundl(middle));
}

static int add_middles(struct clock_map *map, const struct fit *fit)
{
	const struct point *last = array_last(&fit->points), *knot = fit->points.items;

	TRY(add_middle(map, fit, knot));
	array_for_each(point, &fit->points) {
		if (fminl(point->at - knot->at, last->at - point->at) / map->rate < KNOT_SPACING_NS)
			continue;
		knot = point;
		TRY(add_middle(map, fit, knot));
	}
	return add_middle(map, fit, last);
}

/* How far the truth may be from the map. *@is_inside is whether it passes through every bracket. */
static long double widest_distance(const struct clock_map *map, const struct fit *fit,
				   bool *is_inside)
{
	struct map_cursor cursor = map_cursor_on(map, AXIS_VALUE);
	long double widest = 0, before = 0;

	*is_inside = true;
	array_for_each(point, &fit->points) {
		long double line = reading_difference(map_cursor_apply(&cursor, point->reading),
						      fit->near_origin);
		long double here = fmaxl(point->high - line, line - point->low);
		long double ticks = point == fit->points.items ? 0 : point->at - point[-1].at;
		/* Between two points, the rate may go all one way and then back. */
		long double bulge = fit->swing * ticks / 4;

		*is_inside &= line >= point->low && line <= point->high;
		widest = fmaxl(widest, fmaxl(here, before) + bulge);
		before = here;
	}
	return widest;
}

/* One line for all CPUs keeps their noise from pulling events of a shared clock apart. */
static int add_knots(struct clock_map *map, const struct fit *fit, const struct clock_map *shared)
{
	bool is_inside = false;

	if (shared)
		widest_distance(shared, fit, &is_inside);
	if (!is_inside)
		return add_middles(map, fit);
	map->rate = shared->rate;
	array_for_each(knot, &shared->knots)
		TRY(link_map_add_knot(map, knot->on[AXIS_VALUE], knot->on[AXIS_REFERENCE]));
	return 0;
}

/* tai may be set and set back between two round trips, and the other two are too coarse. */
static bool can_be_bounded(enum clock_id clock)
{
	return clock != CLK_TAI && clock != CLK_UPTIME && clock != CLK_COUNTER;
}

int link_fit(struct clock_map *map, const struct clock_link *link, uint32_t cpu,
	     const struct clock_map *shared)
{
	CLEANUP(fit_free) struct fit fit = {};
	int agree = find_envelope(&fit, link, cpu);
	bool is_inside;

	TRY(agree);
	long double slope = (fit.least_slope + fit.most_slope) / 2;

	if (slope <= 1 / STEEPEST_SLOPE)
		return fail(ENOLINK, "the round trips give the far clock no rate");
	*map = (struct clock_map){
		.traits = { .clock = link->far_clock, .reference = CLK_MONO_RAW },
		.rate = 1 / slope,
		.rate_error = (fit.most_slope - fit.least_slope + fit.swing) / slope,
		.stretch =
			clock_counts_ns(link->far_clock) ? fmaxl(fit.most_slope + fit.swing, 1) : 1,
	};
	TRY(add_knots(map, &fit, shared));
	/* The line is never out of order with itself, so none of its bound is noise. */
	map->steady_bound_ns = ROUNDING_NS;
	map->bound_ns[AXIS_VALUE] =
		agree && can_be_bounded(link->far_clock)
			? bound_from(widest_distance(map, &fit, &is_inside) + 2 * ROUNDING_NS)
			: BOUND_UNKNOWN;
	return 0;
}
