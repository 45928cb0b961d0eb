// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/latency/latency_output.h"

#include "base/human.h"
#include "base/json.h"

#define BAR_WIDTH 50
#define BAR_LINES 12 /* that all of a screen's histograms share */
#define HISTOGRAM_LIMIT 2

static const struct {
	const char *key;
	unsigned per_mille;
} percentiles[] = { { "p50", 500 }, { "p90", 900 }, { "p99", 990 }, { "p999", 999 } };

void latency_add_summary(const struct latency *latency, struct buffer *out)
{
	const struct pairing *pairing = &latency->pairing;
	uint64_t count = 0;

	array_for_each(row, &latency->rows)
		count += (*row)->histogram.tally.count;
	buffer_printf(
		out, "%" PRIu64 " timed in %s of trace", count,
		human_duration((int64_t)(latency->analysis->last - latency->analysis->first)).text);
	if (pairing->abandoned || pairing->unmatched)
		buffer_printf(out, "; left out: %" PRIu64 " with no end, %" PRIu64 " with no start",
			      pairing->abandoned, pairing->unmatched);
}

static uint64_t split_total(const struct latency_row *row)
{
	return row->time[TASK_RUNNING] + row->time[TASK_RUNNABLE] + row->time[TASK_BLOCKED] +
	       row->time[TASK_SLEEPING];
}

static const char *split_name(enum task_state state)
{
	return state == TASK_RUNNING ? "on-CPU" : task_state_name(state);
}

void latency_add_split(const struct latency_row *row, struct buffer *out)
{
	buffer_printf(out, "%s in all", human_duration((int64_t)row->histogram.tally.total).text);
	for (int state = 0; row->split_count && state < TASK_TIMED_STATES; state++)
		if (row->time[state])
			buffer_printf(out, ", %s %s",
				      human_duration((int64_t)row->time[state]).text,
				      split_name(state));
}

static void add_row_cells(struct table *table, const struct latency_row *row)
{
	const struct tally *tally = &row->histogram.tally;

	table_text(table, latency_kind_name(row->kind));
	table_text(table, row->name);
	table_count(table, tally->count);
	table_duration(table, tally->min);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		table_duration(table,
			       histogram_percentile(&row->histogram, percentiles[i].per_mille));
	table_duration(table, tally->max);
	table_duration(table, tally->total);
	if (row->split_count)
		table_percent(table, row->time[TASK_RUNNING], split_total(row));
	else
		table_text(table, "");
}

void latency_rows_table(const struct latency *latency, size_t row_limit, struct table *table)
{
	static const char *const alignments[2][2] = { { "-lrrrrrrrr-", "-lrrrrrrrrr" },
						      { "llrrrrrrrr-", "llrrrrrrrrr" } };
	bool mixed = false, split = false;

	table_headings(table, "kind|name|count|min|p50|p90|p99|p99.9|max|total|on-CPU");
	for (size_t i = 0; i < MIN(row_limit, latency->rows.count); i++) {
		const struct latency_row *row = latency->rows.items[i];

		mixed |= row->kind != latency->rows.items[0]->kind;
		split |= row->split_count > 0;
		add_row_cells(table, row);
	}
	table->alignment = alignments[mixed][split];
}

static int call_order(const struct call *a, const struct call *b)
{
	return compare_values(b->duration, a->duration) ?: compare_values(a->start, b->start) ?: compare_values((uintptr_t)a, (uintptr_t)b);
}

/* The call that comes next after @previous, slowest first. */
static const struct call *next_slowest(const struct latency *latency, size_t first, size_t count,
				       const struct call *previous, const char **name)
{
	const struct call *best = NULL;

	for (size_t i = first; i < first + count; i++) {
		const struct latency_row *row = latency->rows.items[i];

		for (size_t rank = 0; rank < MIN(row->histogram.tally.count, SLOWEST_COUNT);
		     rank++) {
			const struct call *call = &row->slowest[rank];

			if ((!previous || call_order(previous, call) < 0) &&
			    (!best || call_order(call, best) < 0)) {
				best = call;
				*name = row->name;
			}
		}
	}
	return best;
}

const struct call *latency_slowest_table(const struct latency *latency, size_t first, size_t count,
					 struct table *table)
{
	const struct call *call = NULL, *slowest = NULL;
	const char *name = NULL;
	bool split = false;

	table_headings(table, "slowest|on-CPU|name|began at|task|CPU");
	for (size_t rank = 0; rank < SLOWEST_COUNT; rank++) {
		call = next_slowest(latency, first, count, call, &name);
		if (!call)
			break;
		slowest = slowest ?: call;
		split |= call->is_split;
		table_duration(table, call->duration);
		table_text(table, call->is_split
					  ? human_duration((int64_t)call->time[TASK_RUNNING]).text
					  : "");
		table_text(table, name);
		table_text(table, exact_seconds(call->start).text);
		table_format(table, "%s-%d", analysis_task_name(latency->analysis, call->pid),
			     call->pid);
		table_count(table, call->cpu);
	}
	table->alignment = split ? "rrlrlr" : "r-lrlr";
	return slowest;
}

static void add_bar(struct buffer *out, uint64_t count, uint64_t largest)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	uint64_t length = ((unsigned __int128)count * BAR_WIDTH * 8 + largest - 1) / largest;

	for (uint64_t i = 0; i < length / 8; i++)
		buffer_add_text(out, "█");
	buffer_add_text(out, eighths[length % 8]);
}

static void print_histogram(const struct latency_row *row, size_t line_limit, struct buffer *out)
{
	struct histogram_bar bars[BAR_LINES];
	size_t count = histogram_bars(&row->histogram, bars, line_limit);
	AUTO_TABLE table = { .alignment = "rlrrl" };
	uint64_t largest = 1;

	buffer_add_char(out, '\n');
	add_printable(out, row->name);
	buffer_add_text(out, ": ");
	latency_add_split(row, out);
	buffer_add_char(out, '\n');
	for (size_t i = 0; i < count; i++)
		largest = MAX(largest, bars[i].count);
	for (size_t i = 0; i < count; i++) {
		AUTO_BUFFER bar = {};

		add_bar(&bar, bars[i].count, largest);
		table_duration(&table, bars[i].least);
		while (!bars[i].count && !bars[i + 1].count) /* the last is never empty */
			i++;
		table_text(&table, "to");
		table_duration(&table, bars[i].most);
		table_count(&table, bars[i].count);
		table_text(&table, buffer_text(&bar));
	}
	table_print(&table, out);
}

static void print_slowest(const struct latency *latency, const char *report_command,
			  struct buffer *out)
{
	AUTO_TABLE table = {};
	const struct call *slowest = latency_slowest_table(latency, 0, latency->rows.count, &table);

	buffer_add_char(out, '\n');
	table_print(&table, out);
	if (!report_command || !slowest)
		return;
	buffer_add_text(out, "To see the slowest: ");
	add_printable(out, report_command);
	buffer_printf(out, " --from %s --to %s\n", exact_seconds(slowest->start).text,
		      exact_seconds(slowest->end).text);
}

void latency_print(const struct latency *latency, size_t row_limit, const char *report_command,
		   struct buffer *out)
{
	size_t shown = MIN(row_limit, latency->rows.count);
	size_t histograms = shown <= HISTOGRAM_LIMIT ? shown : 1;
	AUTO_TABLE table = {};

	latency_add_summary(latency, out);
	buffer_add_char(out, '\n');
	if (!shown)
		return;
	buffer_add_char(out, '\n');
	latency_rows_table(latency, shown, &table);
	table_print(&table, out);
	if (shown < latency->rows.count)
		buffer_printf(out,
			      "and %zu more: --top N shows more rows, and --only NAME draws one\n",
			      latency->rows.count - shown);
	for (size_t i = 0; i < histograms; i++)
		print_histogram(latency->rows.items[i], shown == 1 ? BAR_LINES : BAR_LINES * 3 / 4,
				out);
	print_slowest(latency, report_command, out);
}

static void add_json_split(const uint64_t time[TASK_TIMED_STATES], struct buffer *out)
{
	for (int state = 0; state < TASK_TIMED_STATES; state++)
		buffer_printf(out, ", \"%s_ns\": %" PRIu64,
			      state == TASK_RUNNING ? "on_cpu" : task_state_name(state),
			      time[state]);
}

static void add_json_slowest(const struct latency *latency, const struct latency_row *row,
			     struct buffer *out)
{
	buffer_add_text(out, ",\n  \"slowest\": [");
	for (size_t i = 0; i < MIN(row->histogram.tally.count, SLOWEST_COUNT); i++) {
		const struct call *call = &row->slowest[i];

		buffer_printf(out,
			      "%s{\"start_ns\": %" PRIu64 ", \"duration_ns\": %" PRIu64
			      ", \"cpu\": %u, \"pid\": %d, \"comm\": ",
			      i ? ", " : "", call->start, call->duration, call->cpu, call->pid);
		json_add_string(out,
				span_of_string(analysis_task_name(latency->analysis, call->pid)));
		if (call->is_split)
			add_json_split(call->time, out);
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, ']');
}

static void add_json_histogram(const struct latency_row *row, struct buffer *out)
{
	struct histogram_bar bars[64];
	size_t count = histogram_bars(&row->histogram, bars, ARRAY_SIZE(bars));

	buffer_add_text(out, ",\n  \"histogram\": [");
	for (size_t i = 0; i < count; i++)
		if (bars[i].count)
			buffer_printf(out,
				      "%s{\"from_ns\": %" PRIu64 ", \"to_ns\": %" PRIu64
				      ", \"count\": %" PRIu64 "}",
				      i ? ", " : "", bars[i].least, bars[i].most, bars[i].count);
	buffer_add_char(out, ']');
}

static void add_json_row(const struct latency *latency, const struct latency_row *row,
			 struct buffer *out)
{
	const struct tally *tally = &row->histogram.tally;

	buffer_add_text(out, " {\"name\": ");
	json_add_string(out, span_of_string(row->name));
	buffer_printf(out, ", \"kind\": \"%s\", \"count\": %" PRIu64 ", \"min_ns\": %" PRIu64,
		      latency_kind_name(row->kind), tally->count, tally->min);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		buffer_printf(out, ", \"%s_ns\": %" PRIu64, percentiles[i].key,
			      histogram_percentile(&row->histogram, percentiles[i].per_mille));
	buffer_printf(out, ", \"max_ns\": %" PRIu64 ", \"total_ns\": %" PRIu64, tally->max,
		      tally->total);
	if (row->split_count)
		add_json_split(row->time, out);
	if (row->bound_ns == BOUND_UNKNOWN)
		buffer_add_text(out, ", \"bound_ns\": null");
	else
		buffer_printf(out, ", \"bound_ns\": %" PRIu64, row->bound_ns);
	add_json_slowest(latency, row, out);
	add_json_histogram(row, out);
	buffer_add_char(out, '}');
}

void latency_print_json(const struct latency *latency, size_t row_limit, struct buffer *out)
{
	buffer_add_char(out, '{');
	analysis_add_json(latency->analysis, out);
	buffer_printf(out,
		      "\"unmatched_starts\": %" PRIu64 ", \"unmatched_ends\": %" PRIu64
		      ",\n\"rows\": [",
		      latency->pairing.abandoned, latency->pairing.unmatched);
	for (size_t i = 0; i < MIN(row_limit, latency->rows.count); i++) {
		buffer_add_text(out, i ? ",\n" : "\n");
		add_json_row(latency, latency->rows.items[i], out);
	}
	buffer_add_text(out, "\n]}\n");
}
