// SPDX-License-Identifier: LGPL-2.1-or-later
/* The answer of wall for a terminal, a program and a flame graph. */
#include "ask/wall/wall.h"
#include "base/human.h"
#include "base/json.h"
#include "present/table.h"

#define WAKERS_SHOWN 2
#define STACK_INDENT 9
#define STACK_LINES 3
#define SCREEN_WIDTH 94 /* with " < ...", 100 columns */

static void add_task_cells(const struct wall *wall, const struct task *task, struct table *table)
{
	table_text(table, analysis_task_comm(wall->analysis, task));
	table_format(table, "%d", task->pid);
	table_duration(table, task_lifetime(task));
	for (int state = 0; state < TASK_TIMED_STATES; state++)
		table_duration(table, task->time[state]);
	table_shares(table, task->time);
}

static void print_tasks(const struct wall *wall, size_t limit, struct buffer *out)
{
	AUTO_TABLE table = { .alignment = "lrrrrrrl" };

	table_headings(&table, "task|pid|total|" SHADE_0 " running|" SHADE_1 " runnable|" SHADE_2
			       " blocked|" SHADE_3 " sleeping|");
	for (size_t i = 0; i < MIN(limit, wall->rows.count); i++)
		add_task_cells(wall, wall->rows.items[i], &table);
	table_print(&table, out);
	if (limit < wall->rows.count)
		buffer_printf(out, "and %zu more: --top N shows more\n", wall->rows.count - limit);
}

/* Wraps frames @from to @to, innermost first, onto a few lines. */
static void print_frames(const struct wall_wait *wait, size_t from, size_t to, const char *label,
			 struct buffer *out)
{
	size_t line_start = out->size, lines = 1;

	if (from == to)
		return;
	buffer_printf(out, "%*s", STACK_INDENT, label);
	for (size_t i = from; i < to; i++) {
		const char *frame = wait->frames.items[i];

		if (i > from &&
		    out->size - line_start + strlen(frame) + strlen(" < ") > SCREEN_WIDTH) {
			if (++lines > STACK_LINES) {
				buffer_add_text(out, " < ...");
				break;
			}
			line_start = out->size + 1;
			buffer_printf(out, "\n%*s", STACK_INDENT, "");
		}
		buffer_add_text(out, i > from ? " < " : "");
		add_printable(out, frame);
	}
	buffer_add_char(out, '\n');
}

/* How many of the kernel's frames come before those that every system call or thread has. */
static size_t telling_depth(const struct wall_wait *wait)
{
	static const char *const entries[] = { "x64_sys_call", "do_syscall_64", "invoke_syscall",
					       "ret_from_fork" };

	for (size_t depth = 1; depth < wait->kernel_depth; depth++)
		for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
			if (streq(wait->frames.items[depth], entries[i]))
				return depth;
	return wait->kernel_depth;
}

static void print_wait(const struct wall_wait *wait, struct buffer *out)
{
	buffer_printf(out, "%*s  ", STACK_INDENT - 2, human_duration((int64_t)wait->time).text);
	add_printable(out, wait->comm);
	buffer_printf(out, ", %s %" PRIu64 " time%s", task_state_name(wait->state), wait->count,
		      wait->count == 1 ? "" : "s");
	for (size_t i = 0; i < MIN(wait->wakers.count, WAKERS_SHOWN); i++) {
		const struct wall_waker *waker = wait->wakers.items[i];

		buffer_add_text(out, i ? ", " : ", woken by ");
		add_printable(out, waker->name);
		if (waker->count < wait->count)
			buffer_printf(out, " (%s)", human_duration((int64_t)waker->time).text);
	}
	buffer_add_text(out, wait->wakers.count > WAKERS_SHOWN ? " and others\n" : "\n");
	print_frames(wait, 0, telling_depth(wait), "", out);
	print_frames(wait, wait->kernel_depth, wait->frames.count, "user: ", out);
}

void wall_print(const struct wall *wall, size_t limit, struct buffer *out)
{
	buffer_printf(out, "%zu task%s in %s of trace\n\n", wall->rows.count,
		      wall->rows.count == 1 ? "" : "s",
		      human_duration((int64_t)(wall->analysis->last - wall->analysis->first)).text);
	print_tasks(wall, limit, out);
	if (wall->waits.count)
		buffer_add_text(out, "\nThe longest waits, innermost function first:\n");
	for (size_t i = 0; i < MIN(limit - limit / 2, wall->waits.count); i++)
		print_wait(wall->waits.items[i], out);
}

static void add_json_task(const struct wall *wall, const struct task *task, struct buffer *out)
{
	buffer_printf(out, " {\"pid\": %d, \"comm\": ", task->pid);
	json_add_string(out, span_of_string(analysis_task_comm(wall->analysis, task)));
	buffer_printf(out, ", \"total_ns\": %" PRIu64, task_lifetime(task));
	for (int state = 0; state < TASK_TIMED_STATES; state++)
		buffer_printf(out, ", \"%s_ns\": %" PRIu64, task_state_name(state),
			      task->time[state]);
	buffer_add_char(out, '}');
}

static void add_json_frames(const struct wall_wait *wait, size_t from, size_t to, const char *key,
			    struct buffer *out)
{
	buffer_printf(out, ", \"%s\": [", key);
	for (size_t i = from; i < to; i++) {
		buffer_add_text(out, i > from ? ", " : "");
		json_add_string(out, span_of_string(wait->frames.items[i]));
	}
	buffer_add_char(out, ']');
}

static void add_json_wait(const struct wall_wait *wait, struct buffer *out)
{
	buffer_add_text(out, " {\"comm\": ");
	json_add_string(out, span_of_string(wait->comm));
	buffer_printf(out, ", \"state\": \"%s\", \"count\": %" PRIu64 ", \"total_ns\": %" PRIu64,
		      task_state_name(wait->state), wait->count, wait->time);
	add_json_frames(wait, 0, wait->kernel_depth, "kernel_stack", out);
	add_json_frames(wait, wait->kernel_depth, wait->frames.count, "user_stack", out);
	buffer_add_text(out, ", \"wakers\": [");
	array_for_each(waker, &wait->wakers) {
		buffer_add_text(out, waker == wait->wakers.items ? "{\"name\": " : ", {\"name\": ");
		json_add_string(out, span_of_string((*waker)->name));
		buffer_printf(out, ", \"count\": %" PRIu64 ", \"total_ns\": %" PRIu64 "}",
			      (*waker)->count, (*waker)->time);
	}
	buffer_add_text(out, "]}");
}

void wall_print_json(const struct wall *wall, size_t limit, struct buffer *out)
{
	buffer_add_char(out, '{');
	analysis_add_json(wall->analysis, out);
	buffer_add_text(out, "\"rows\": [");
	for (size_t i = 0; i < MIN(limit, wall->rows.count); i++) {
		buffer_add_text(out, i ? ",\n" : "\n");
		add_json_task(wall, wall->rows.items[i], out);
	}
	buffer_add_text(out, "\n],\n\"waits\": [");
	for (size_t i = 0; i < MIN(limit, wall->waits.count); i++) {
		buffer_add_text(out, i ? ",\n" : "\n");
		add_json_wait(wall->waits.items[i], out);
	}
	buffer_add_text(out, "\n]}\n");
}

/* The format has no quoting, so a ';' within a name becomes a ':'. */
static void add_folded_name(struct buffer *out, const char *name)
{
	size_t start = out->size;

	add_printable(out, name);
	for (size_t i = start; i < out->size; i++)
		if (out->data[i] == ';')
			out->data[i] = ':';
}

void wall_print_folded(const struct wall *wall, struct buffer *out)
{
	array_for_each(task, &wall->rows) {
		for (int state = TASK_RUNNING; state < TASK_BLOCKED; state++) {
			if (!(*task)->time[state])
				continue;
			add_folded_name(out, analysis_task_comm(wall->analysis, *task));
			buffer_printf(out, ";[%s] %" PRIu64 "\n", task_state_name(state),
				      (*task)->time[state]);
		}
	}
	array_for_each(wait, &wall->waits) {
		add_folded_name(out, (*wait)->comm);
		buffer_printf(out, ";[%s]", task_state_name((*wait)->state));
		for (size_t i = (*wait)->frames.count; i > 0; i--) {
			buffer_add_char(out, ';');
			add_folded_name(out, (*wait)->frames.items[i - 1]);
		}
		buffer_printf(out, " %" PRIu64 "\n", (*wait)->time);
	}
}
