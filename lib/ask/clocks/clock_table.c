// SPDX-License-Identifier: LGPL-2.1-or-later
/* Clock summaries as a table, and as JSON. */
#include <math.h>

#include "ask/clocks/clock_output.h"
#include "ask/clocks/link_summary.h"
#include "present/json.h"

#define STEPS_SHOWN 10

static void add_rate(struct table *table, const struct clock_summary *summary)
{
	double hz = summary->frequency_hz;

	if (hz <= 0)
		table_text(table, "-");
	else if (clock_counts_ns(summary->track->clock))
		table_text(table, "1 GHz");
	else if (hz >= 1e6)
		table_format(table, "%.3f MHz", hz / 1e6);
	else
		table_format(table, "%.0f Hz", hz);
}

void table_offset(struct table *table, bool is_known, int64_t ns)
{
	if (is_known)
		table_format(table, "%c%s s", ns < 0 ? '-' : '+',
			     exact_seconds(ns < 0 ? -(uint64_t)ns : (uint64_t)ns).text);
	else
		table_text(table, "-");
}

void table_drift(struct table *table, bool is_known, double ppm)
{
	if (is_known)
		table_format(table, "%+.2f ppm", fabs(ppm) < 0.005 ? 0 : ppm);
	else
		table_text(table, "-");
}

static void add_measures(struct table *table, const struct clock_summary *summary)
{
	table_offset(table, summary->has_offset, summary->offset_ns);
	table_drift(table, summary->has_drift, summary->drift_ppm);
	table_text(table, summary->has_skew ? human_duration((int64_t)summary->skew_ns).text : "-");
	table_count(table, summary->steps.count);
	if (summary->track->bound_ns == BOUND_UNKNOWN)
		table_text(table, "unknown");
	else
		table_duration(table, summary->track->bound_ns);
}

static const struct clock_trial *trial_of(const struct clock_survey *survey,
					  const struct clock_summary *summary)
{
	for (size_t i = 0; survey && i < survey->trials.count; i++)
		if (survey->trials.items[i].summary == summary)
			return &survey->trials.items[i];
	return NULL;
}

static void add_trial(struct table *table, const struct clock_trial *trial)
{
	if (trial->resolution_ns >= 1)
		table_duration(table, (uint64_t)(trial->resolution_ns + 0.5));
	else if (trial->resolution_ns > 0)
		table_format(table, "%.2f ns", trial->resolution_ns);
	else
		table_text(table, "-");
	table_duration(table, trial->cost_ns);
	table_count(table, trial->backward_steps);
}

static void add_row(struct table *table, const struct clock_summary *summary,
		    const struct clock_trial *trial)
{
	table_text(table, summary->track->source->machine->name);
	table_text(table, summary->track->source->file->path);
	table_text(table, instance_label(summary->track->instance));
	table_text(table, summary->clock);
	if (summary->samples)
		table_format(table, "%s x%" PRIu64, summary->method, summary->samples);
	else
		table_text(table, summary->method ? summary->method : "none");
	add_rate(table, summary);
	add_trial(table, trial ?: &(struct clock_trial){});
	add_measures(table, summary);
}

static void start_note(struct buffer *out, const struct clock_summary *summary, bool names_machine)
{
	if (names_machine) {
		add_printable(out, summary->track->source->machine->name);
		buffer_add_text(out, ": ");
	}
	add_printable(out, instance_label(summary->track->instance));
	buffer_add_text(out, ": ");
}

static void add_notes(struct buffer *out, const struct clock_summary *summary, bool names_machine)
{
	const struct clock_map *map = clock_model_map(summary->track->source->model, CLK_TSC);

	if (summary->scale.mult) {
		start_note(out, summary, names_machine);
		buffer_printf(out, "tsc2nsec mult %u shift %u%s\n", summary->scale.mult,
			      summary->scale.shift,
			      !map		       ? ""
			      : map->traits.scale.mult ? ", from the perf page"
						       : ", fitted to the samples");
	}
	if (summary->origin) {
		start_note(out, summary, names_machine);
		buffer_add_text(out, "converted from ");
		add_printable(out, summary->origin);
		buffer_add_char(out, '\n');
	}
	for (size_t i = 0; i < MIN(summary->steps.count, STEPS_SHOWN); i++) {
		const struct clock_step *step = &summary->steps.items[i];

		start_note(out, summary, names_machine);
		buffer_printf(out, "step of %s%s after %s\n", step->size_ns > 0 ? "+" : "",
			      human_duration(step->size_ns).text,
			      clock_reading_text(summary->track->clock, step->after).text);
	}
}

void clocks_fill_table(const struct clock_summaries *summaries, const struct clock_survey *survey,
		       struct table *table)
{
	table->alignment = survey				    ? "l--l--rrrrrrrr"
			   : summaries->timeline->sources.count > 1 ? "lllllr---rrrrr"
								    : "l-lllr---rrrrr";
	table->hides_first = summaries->timeline->machines.count == 1;
	table_headings(
		table,
		"machine|file|instance|clock|calibration|frequency|resolution|cost|backward|offset|drift|CPU skew|steps|bound");
	array_for_each(summary, &summaries->instances)
		add_row(table, summary, trial_of(survey, summary));
}

static void print_survey(const struct table *table, const struct clock_survey *survey,
			 struct buffer *out)
{
	table_print(table, out);
	buffer_add_text(
		out,
		"\nCost is that of one event. Backward counts events that were stamped earlier than the one before.\n"
		"Offset and drift are against mono_raw. The bound is how far a time may be off in a merged report.\n\n");
	buffer_add(out, survey->advice.data, survey->advice.size);
}

static void print_links(const struct timeline *timeline, struct buffer *out)
{
	AUTO_TABLE table = {};

	if (!links_fill_table(timeline, &table))
		return;
	buffer_add_char(out, '\n');
	table_print(&table, out);
	buffer_add_text(
		out,
		"\nA machine's offset and drift are against its controller's mono_raw. Its bound includes both machines' own clocks.\n");
}

void clocks_print(const struct clock_summaries *summaries, const struct clock_survey *survey,
		  struct buffer *out)
{
	AUTO_TABLE table = {};

	clocks_fill_table(summaries, survey, &table);
	if (survey) {
		print_survey(&table, survey, out);
		return;
	}
	buffer_add_text(out, "timeline: ");
	add_printable(out, summaries->timeline_name ? summaries->timeline_name
						    : "none, as nothing relates the clocks");
	buffer_add_text(out, "\n\n");
	table_print(&table, out);
	buffer_add_char(out, '\n');
	array_for_each(summary, &summaries->instances)
		add_notes(out, summary, summaries->timeline->machines.count > 1);
	buffer_add_text(
		out,
		"Offset and drift are against mono_raw. The bound is how far a time on the timeline may be off.\n");
	print_links(summaries->timeline, out);
}

static void add_json_trial(struct json *json, const struct clock_trial *trial)
{
	if (json_unless_null(json, "resolution_ns", trial->resolution_ns > 0))
		json_real(json, "resolution_ns", "%.10g", trial->resolution_ns);
	json_unsigned(json, "cost_ns", trial->cost_ns);
	json_unsigned(json, "events", trial->event_count);
	json_unsigned(json, "backward_steps", trial->backward_steps);
}

static void add_json_measures(struct json *json, const struct clock_summary *summary)
{
	if (json_unless_null(json, "frequency_hz", summary->frequency_hz > 0))
		json_real(json, "frequency_hz", "%.0f", summary->frequency_hz);
	if (json_unless_null(json, "tsc2nsec", summary->scale.mult)) {
		json_begin_object(json, "tsc2nsec");
		json_unsigned(json, "mult", summary->scale.mult);
		json_unsigned(json, "shift", summary->scale.shift);
		json_end_object(json);
	}
	if (json_unless_null(json, "offset_ns", summary->has_offset))
		json_signed(json, "offset_ns", summary->offset_ns);
	if (json_unless_null(json, "drift_ppm", summary->has_drift))
		json_real(json, "drift_ppm", "%.3f", summary->drift_ppm);
	if (json_unless_null(json, "skew_ns", summary->has_skew))
		json_unsigned(json, "skew_ns", summary->skew_ns);
}

static void add_json_instance(struct json *json, const struct clock_summary *summary,
			      const struct clock_trial *trial)
{
	const struct track *track = summary->track;

	json_begin_row(json);
	json_text(json, "name", track->instance->name);
	json_text(json, "clock", summary->clock);
	if (json_unless_null(json, "bound_ns", track->bound_ns != BOUND_UNKNOWN))
		json_unsigned(json, "bound_ns", track->bound_ns);
	json_text(json, "machine", track->source->machine->name);
	json_text(json, "file", track->source->file->path);
	json_text(json, "converted_from", summary->origin);
	json_text(json, "calibration", summary->method);
	json_unsigned(json, "samples", summary->samples);
	add_json_measures(json, summary);
	if (trial)
		add_json_trial(json, trial);
	json_begin_array(json, "steps");
	array_for_each(step, &summary->steps) {
		json_begin_object(json, NULL);
		json_unsigned(json, "after", step->after);
		json_signed(json, "size_ns", step->size_ns);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void clocks_print_json(const struct clock_summaries *summaries, const struct clock_survey *survey,
		       struct buffer *out)
{
	struct json json = { .out = out, .spaced = true };

	json_begin_object(&json, NULL);
	json_text(&json, "timeline", summaries->timeline_name);
	if (survey) {
		json_text(&json, "recommended",
			  survey->recommended ? survey->recommended->summary->clock : NULL);
		json_span(&json, "advice", buffer_span(&survey->advice));
	}
	json_begin_array(&json, "instances");
	array_for_each(summary, &summaries->instances)
		add_json_instance(&json, summary, trial_of(survey, summary));
	json_end_array(&json);
	links_add_json(summaries->timeline, &json);
	json_end_document(&json);
}
