// SPDX-License-Identifier: LGPL-2.1-or-later
/* The answer of cpus for a terminal and for a program. */
#include <stdio.h>

#include "ask/cpus/cpus.h"
#include "base/human.h"
#include "base/json.h"
#include "present/table.h"

static const char *const kind_names[ACTIVITY_KINDS] = { "task",	  "hardirq", "softirq", "idle",
							"halted", "other",   "unknown" };

struct activity_name {
	char text[TASK_NAME_LIMIT + 16];
};

static struct activity_name name_of(const struct cpus *cpus, const struct activity *activity)
{
	struct activity_name name;

	if (activity->kind == ACTIVITY_TASK)
		snprintf(name.text, sizeof(name.text), "%s-%d",
			 analysis_task_comm(cpus->analysis, activity->task), activity->task->pid);
	else
		snprintf(name.text, sizeof(name.text), "%s", activity->handler ?: "");
	return name;
}

static void print_log(const struct cpus *cpus, struct buffer *out)
{
	int width = (int)strlen(exact_seconds(cpus->analysis->last).text);

	buffer_printf(out, "%*s  %12s  %3s  activity\n", width, "start", "length (ns)", "CPU");
	array_for_each(span, &cpus->spans) {
		struct activity_name name = name_of(cpus, &span->activity);
		bool names_its_kind = span->activity.kind == ACTIVITY_SOFTIRQ;

		buffer_printf(out, "%*s  %12" PRIu64 "  %3u  ", width,
			      exact_seconds(span->start).text, span->length, span->cpu);
		if (!names_its_kind)
			buffer_printf(out, "%s%s", kind_names[span->activity.kind],
				      name.text[0] ? " " : "");
		add_printable(out, name.text);
		buffer_add_char(out, '\n');
	}
}

/* What is shown as idle includes the time halted. */
static uint64_t shown_time(const struct cpu_row *row, enum activity_kind kind)
{
	return row->time[kind] + (kind == ACTIVITY_IDLE ? row->time[ACTIVITY_HALTED] : 0);
}

static void add_row_cells(const struct cpu_row *row, uint64_t length, struct table *table)
{
	const uint64_t shares[] = { row->time[ACTIVITY_TASK] + row->time[ACTIVITY_OTHER],
				    row->time[ACTIVITY_HARDIRQ], row->time[ACTIVITY_SOFTIRQ],
				    shown_time(row, ACTIVITY_IDLE) };

	table_count(table, row->cpu);
	for (int kind = 0; kind < ACTIVITY_KINDS; kind++)
		table_duration(table, shown_time(row, kind));
	table_percent(table, shares[0] + shares[1] + shares[2],
		      length - row->time[ACTIVITY_UNKNOWN]);
	table_shares(table, shares);
}

static void print_summary(const struct cpus *cpus, struct buffer *out)
{
	uint64_t length = cpus->analysis->last - cpus->analysis->first;
	char alignment[] = "rrrrr---rl"; /* the columns that are usually empty come in as needed */
	AUTO_TABLE table = { .alignment = alignment };

	buffer_printf(out, "%zu CPU%s in %s of trace\n\n", cpus->rows.count,
		      cpus->rows.count == 1 ? "" : "s", human_duration((int64_t)length).text);
	table_headings(&table,
		       "CPU|" SHADE_0 " task|" SHADE_1 " hard IRQ|" SHADE_2 " soft IRQ|" SHADE_3
		       " idle|of it halted|" SHADE_0 " other tasks|unknown|busy|");
	array_for_each(row, &cpus->rows) {
		add_row_cells(*row, length, &table);
		for (int kind = ACTIVITY_HALTED; kind < ACTIVITY_KINDS; kind++)
			if ((*row)->time[kind])
				alignment[1 + kind] = 'r';
	}
	table_print(&table, out);
}

void cpus_print(const struct cpus *cpus, struct buffer *out)
{
	(cpus->keep_spans ? print_log : print_summary)(cpus, out);
}

static void add_json_spans(const struct cpus *cpus, struct buffer *out)
{
	buffer_add_text(out, ",\n\"spans\": [");
	array_for_each(span, &cpus->spans) {
		buffer_printf(out,
			      "%s\n {\"start_ns\": %" PRIu64 ", \"length_ns\": %" PRIu64
			      ", \"cpu\": %u, \"kind\": \"%s\", \"name\": ",
			      span == cpus->spans.items ? "" : ",", span->start, span->length,
			      span->cpu, kind_names[span->activity.kind]);
		json_add_string(out, span_of_string(name_of(cpus, &span->activity).text));
		buffer_add_char(out, '}');
	}
	buffer_add_text(out, "\n]");
}

void cpus_print_json(const struct cpus *cpus, struct buffer *out)
{
	buffer_add_char(out, '{');
	analysis_add_json(cpus->analysis, out);
	buffer_add_text(out, "\"rows\": [");
	array_for_each(row, &cpus->rows) {
		buffer_printf(out, "%s\n {\"cpu\": %u, \"total_ns\": %" PRIu64,
			      row == cpus->rows.items ? "" : ",", (*row)->cpu,
			      cpus->analysis->last - cpus->analysis->first);
		for (int kind = 0; kind < ACTIVITY_KINDS; kind++)
			buffer_printf(out, ", \"%s_ns\": %" PRIu64, kind_names[kind],
				      shown_time(*row, kind));
		buffer_add_char(out, '}');
	}
	buffer_add_text(out, "\n]");
	if (cpus->keep_spans)
		add_json_spans(cpus, out);
	buffer_add_text(out, "}\n");
}
