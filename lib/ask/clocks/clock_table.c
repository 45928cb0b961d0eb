// SPDX-License-Identifier: LGPL-2.1-or-later
/* Clock summaries as a table, and as JSON. */
#include <math.h>

#include "ask/clocks/clock_output.h"
#include "base/json.h"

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

static void add_measures(struct table *table, const struct clock_summary *summary)
{
	int64_t offset = summary->offset_ns;

	if (!summary->has_offset)
		table_text(table, "-");
	else
		table_format(table, "%c%s s", offset < 0 ? '-' : '+',
			     exact_seconds(llabs(offset)).text);
	if (!summary->has_drift)
		table_text(table, "-");
	else
		table_format(table, "%+.2f ppm",
			     fabs(summary->drift_ppm) < 0.005 ? 0 : summary->drift_ppm);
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

static void start_note(struct buffer *out, const struct clock_summary *summary)
{
	add_printable(out, instance_label(summary->track->instance));
	buffer_add_text(out, ": ");
}

static void add_notes(struct buffer *out, const struct clock_summary *summary)
{
	const struct clock_map *map = clock_model_map(summary->track->source->model, CLK_TSC);

	if (summary->scale.mult) {
		start_note(out, summary);
		buffer_printf(out, "tsc2nsec mult %u shift %u%s\n", summary->scale.mult,
			      summary->scale.shift,
			      !map		       ? ""
			      : map->traits.scale.mult ? ", from the perf page"
						       : ", fitted to the samples");
	}
	if (summary->origin) {
		start_note(out, summary);
		buffer_add_text(out, "converted from ");
		add_printable(out, summary->origin);
		buffer_add_char(out, '\n');
	}
	for (size_t i = 0; i < MIN(summary->steps.count, STEPS_SHOWN); i++) {
		const struct clock_step *step = &summary->steps.items[i];

		start_note(out, summary);
		buffer_printf(out, "step of %s%s after %s\n", step->size_ns > 0 ? "+" : "",
			      human_duration(step->size_ns).text,
			      clock_reading_text(summary->track->clock, step->after).text);
	}
}

void clocks_fill_table(const struct clock_summaries *summaries, const struct clock_survey *survey,
		       struct table *table)
{
	table->alignment = survey				    ? "--l--rrrrrrrr"
			   : summaries->timeline->sources.count > 1 ? "llllr---rrrrr"
								    : "-lllr---rrrrr";
	table_headings(
		table,
		"file|instance|clock|calibration|frequency|resolution|cost|backward|offset|drift|CPU skew|steps|bound");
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
		add_notes(out, summary);
	buffer_add_text(
		out,
		"Offset and drift are against mono_raw. The bound is how far a time on the timeline may be off.\n");
}

static void add_text_or_null(struct buffer *out, const char *before, const char *text)
{
	buffer_add_text(out, before);
	if (text)
		json_add_string(out, span_of_string(text));
	else
		buffer_add_text(out, "null");
}

/* Adds the key, then null unless the caller has a value to add. */
static bool add_key(struct buffer *out, const char *key, bool has_value)
{
	buffer_printf(out, ", \"%s\": %s", key, has_value ? "" : "null");
	return has_value;
}

static void add_json_trial(struct buffer *out, const struct clock_trial *trial)
{
	if (add_key(out, "resolution_ns", trial->resolution_ns > 0))
		buffer_printf(out, "%.10g", trial->resolution_ns);
	buffer_printf(out,
		      ", \"cost_ns\": %" PRIu64 ", \"events\": %" PRIu64
		      ", \"backward_steps\": %" PRIu64,
		      trial->cost_ns, trial->event_count, trial->backward_steps);
}

static void add_json_instance(struct buffer *out, const struct clock_summary *summary,
			      const struct clock_trial *trial)
{
	add_text_or_null(out, "{\"name\": ", summary->track->instance->name);
	add_text_or_null(out, ", \"clock\": ", summary->clock);
	if (add_key(out, "bound_ns", summary->track->bound_ns != BOUND_UNKNOWN))
		buffer_printf(out, "%" PRIu64, summary->track->bound_ns);
	add_text_or_null(out, ", \"file\": ", summary->track->source->file->path);
	add_text_or_null(out, ", \"converted_from\": ", summary->origin);
	add_text_or_null(out, ", \"calibration\": ", summary->method);
	buffer_printf(out, ", \"samples\": %" PRIu64, summary->samples);
	if (add_key(out, "frequency_hz", summary->frequency_hz > 0))
		buffer_printf(out, "%.0f", summary->frequency_hz);
	if (add_key(out, "tsc2nsec", summary->scale.mult))
		buffer_printf(out, "{\"mult\": %u, \"shift\": %u}", summary->scale.mult,
			      summary->scale.shift);
	if (add_key(out, "offset_ns", summary->has_offset))
		buffer_printf(out, "%" PRId64, summary->offset_ns);
	if (add_key(out, "drift_ppm", summary->has_drift))
		buffer_printf(out, "%.3f", summary->drift_ppm);
	if (add_key(out, "skew_ns", summary->has_skew))
		buffer_printf(out, "%" PRIu64, summary->skew_ns);
	if (trial)
		add_json_trial(out, trial);
	buffer_add_text(out, ", \"steps\": [");
	array_for_each(step, &summary->steps)
		buffer_printf(out, "%s{\"after\": %" PRIu64 ", \"size_ns\": %" PRId64 "}",
			      step == summary->steps.items ? "" : ", ", step->after, step->size_ns);
	buffer_add_text(out, "]}");
}

void clocks_print_json(const struct clock_summaries *summaries, const struct clock_survey *survey,
		       struct buffer *out)
{
	add_text_or_null(out, "{\"timeline\": ", summaries->timeline_name);
	if (survey) {
		add_text_or_null(out, ", \"recommended\": ",
				 survey->recommended ? survey->recommended->summary->clock : NULL);
		buffer_add_text(out, ", \"advice\": ");
		json_add_string(out, buffer_span(&survey->advice));
	}
	buffer_add_text(out, ", \"instances\": [");
	array_for_each(summary, &summaries->instances) {
		buffer_add_text(out, summary == summaries->instances.items ? "\n  " : ",\n  ");
		add_json_instance(out, summary, trial_of(survey, summary));
	}
	buffer_add_text(out, "\n]}\n");
}
