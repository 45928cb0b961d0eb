// SPDX-License-Identifier: LGPL-2.1-or-later
/* clocks --html: each clock's offset and drift over time, and its skew on each CPU. */
#include <math.h>

#include "ask/clocks/clock_output.h"
#include "ask/clocks/link_summary.h"
#include "base/span.h"
#include "present/html.h"

#define TIME_TITLE "time since the first sample"
#define POINT_LIMIT 400
/* A shorter interval would show only the samples' own error as drift. */
#define LEAST_INTERVAL_NS (20 * NS_PER_MS)

struct plot {
	struct chart_point points[2 * (POINT_LIMIT + 2)];
	size_t count;
};

static void add_point(struct plot *plot, double x, double y, double error)
{
	if (plot->count < ARRAY_SIZE(plot->points))
		plot->points[plot->count++] =
			(struct chart_point){ .x = x, .y = y, .error = error };
}

static void chart_include(struct chart *chart, const struct chart_point *points, size_t count)
{
	axis_include(&chart->y, 0);
	for (size_t i = 0; i < count; i++) {
		axis_include(&chart->x, points[i].x);
		axis_include(&chart->y, points[i].y - points[i].error);
		axis_include(&chart->y, points[i].y + points[i].error);
	}
}

static void draw_plot(const struct plot *plot, const char *title, struct axis y, unsigned colour,
		      struct buffer *out)
{
	struct chart chart = { .out = out,
			       .x = { .title = TIME_TITLE, .unit = UNIT_NS, .tight = true },
			       .y = y };

	chart_include(&chart, plot->points, plot->count);
	chart_begin(&chart, title);
	chart_line(&chart, plot->points, plot->count, colour);
	chart_end(&chart);
}

static double length_of(const struct clock_summary *summary)
{
	return array_last(&summary->history)->elapsed_ns;
}

static void draw_offset(const struct clock_summary *summary, unsigned colour, struct buffer *out)
{
	struct plot plot = {};
	double next = 0;

	array_for_each(point, &summary->history) {
		if (point->elapsed_ns < next && point != array_last(&summary->history))
			continue;
		add_point(&plot, point->elapsed_ns, point->gained_ns,
			  (double)summary->history_bound_ns);
		next = point->elapsed_ns + length_of(summary) / POINT_LIMIT;
	}
	draw_plot(&plot, "Offset from mono_raw, with its error band",
		  (struct axis){ .title = "change since the first sample", .unit = UNIT_NS },
		  colour, out);
}

static void draw_drift(const struct clock_summary *summary, unsigned colour, struct buffer *out)
{
	double interval =
		fmax(length_of(summary) / POINT_LIMIT, fmin(LEAST_INTERVAL_NS, length_of(summary)));
	const struct clock_point *from = summary->history.items;
	struct plot plot = {};

	array_for_each(to, &summary->history) {
		double elapsed = to->elapsed_ns - from->elapsed_ns;

		if (!to->follows_step && (elapsed < interval || elapsed <= 0))
			continue;
		if (!to->follows_step) {
			double ppm = 1e6 * (to->gained_ns - from->gained_ns) / elapsed;
			double error = 2e6 * (double)summary->history_error_ns / elapsed;

			add_point(&plot, from->elapsed_ns, ppm, error);
			add_point(&plot, to->elapsed_ns, ppm, error);
		}
		from = to;
	}
	draw_plot(&plot, "Drift against mono_raw, with its error band",
		  (struct axis){ .title = "parts per million", .unit = UNIT_PPM }, colour, out);
}

/*
 * Each CPU's is a short line of its own, in the band that the samples' error alone would explain.
 */
static void draw_cpus(struct chart *chart, const struct clock_summary *summary, bool measuring)
{
	const struct track *track = summary->track;
	double error = 2 * (double)summary->history_error_ns;
	int64_t skew;

	array_for_each(series, &track->source->calibration->series) {
		if (series->traits.clock != track->clock || !series->traits.per_cpu ||
		    !clock_model_skew(track->source->model, track->clock, series->cpu, &skew))
			continue;
		const struct chart_point ends[] = { { series->cpu - 0.35, (double)skew, error },
						    { series->cpu + 0.35, (double)skew, error } };

		if (measuring)
			chart_include(chart, ends, ARRAY_SIZE(ends));
		else
			chart_line(chart, ends, ARRAY_SIZE(ends), track->clock);
	}
}

static void draw_skew(const struct clock_summary *summary, struct buffer *out)
{
	struct chart chart = { .out = out,
			       .x = { .title = "CPU", .unit = UNIT_COUNT, .tight = true },
			       .y = { .title = "furthest ahead or behind", .unit = UNIT_NS } };

	draw_cpus(&chart, summary, true);
	if (!chart.x.has_range) /* one clock for all CPUs is sampled on only one */
		return;
	chart_begin(&chart, "Skew of each CPU, with its error band");
	draw_cpus(&chart, summary, false);
	chart_end(&chart);
}

static void add_clock_section(const struct clock_summary *summary, struct buffer *out)
{
	const struct track *track = summary->track;
	const struct clock_map *map = clock_model_map(track->source->model, track->clock);

	html_element(out, "h2", "%s", summary->clock);
	if (summary->history.count < 2) {
		html_element(
			out, "p", "%s",
			track->clock == CLK_MONO_RAW
				? "It is the reference, against which the others are drawn."
			: track->clock == CLK_COUNTER
				? "It counts events, so it has no offset or drift."
				: "The file has no samples of it to draw; 'ticktrace record' takes them.");
		return;
	}
	html_element(out, "p", "%" PRIu64 " samples by %s.%s", summary->samples, summary->method,
		     map->traits.per_cpu ? "" : " All CPUs share it, so it has no skew.");
	html_begin_charts(out);
	draw_offset(summary, track->clock, out);
	if (summary->has_drift)
		draw_drift(summary, track->clock, out);
	draw_skew(summary, out);
	html_end_charts(out);
}

static bool is_first_on_its_clock(const struct clock_summaries *summaries,
				  const struct clock_summary *summary)
{
	for (const struct clock_summary *other = summaries->instances.items; other < summary;
	     other++)
		if (other->track->source == summary->track->source &&
		    streq(other->clock, summary->clock))
			return false;
	return true;
}

void clocks_print_html(const struct clock_summaries *summaries, const struct clock_survey *survey,
		       struct buffer *out)
{
	AUTO_TABLE table = {};

	html_begin(out, "ticktrace clocks");
	html_element(
		out, "p",
		"Offset and drift are against mono_raw, which nothing adjusts. The bound is how far a time on the timeline (%s) may be off.",
		summaries->timeline_name ?: "none");
	clocks_fill_table(summaries, survey, &table);
	table_print_html(&table, out);
	AUTO_TABLE links = {};

	if (links_fill_table(summaries->timeline, &links))
		table_print_html(&links, out);
	for (struct span advice = survey ? buffer_span(&survey->advice) : (struct span){};
	     advice.size;) {
		struct span line = span_split(&advice, '\n');

		html_element(out, "p class=\"note\"", "%.*s", (int)line.size, line.data);
	}
	array_for_each(summary, &summaries->instances)
		if (is_first_on_its_clock(summaries, summary))
			add_clock_section(summary, out);
	html_end(out);
}
