// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/cpus/cpus.h"

#include "analyze/sched_events.h"

#define IDLE_EXIT UINT32_MAX /* cpu_idle's state */

static struct cpu_row *row_of(const struct cpus *cpus, const struct record *record)
{
	return map_get(&cpus->rows_by_cpu, record->stream->cpu);
}

static struct activity present_activity(const struct cpus *cpus, const struct cpu_row *row)
{
	const struct interrupt *interrupt = row->depth ? &row->interrupts[row->depth - 1] : NULL;

	if (!row->known)
		return (struct activity){ .kind = ACTIVITY_UNKNOWN };
	if (interrupt)
		return (struct activity){ .kind = interrupt->soft ? ACTIVITY_SOFTIRQ
								  : ACTIVITY_HARDIRQ,
					  .task = row->task,
					  .handler = interrupt->name };
	if (!row->task)
		return (struct activity){ .kind = row->halted ? ACTIVITY_HALTED : ACTIVITY_IDLE };
	return (struct activity){ .kind = ACTIVITY_TASK, .task = row->task };
}

static int end_span(struct cpus *cpus, struct cpu_row *row, uint64_t now)
{
	uint64_t start = MAX(row->since, cpus->analysis->first);
	struct cpu_span span = { .start = start,
				 .length = MAX(now, start) - start,
				 .cpu = row->cpu,
				 .machine = cpus->analysis->machine->index,
				 .activity = row->activity };
	bool followed = tasks_follows(&cpus->analysis->tasks, span.activity.task);

	row->time[span.activity.kind == ACTIVITY_TASK && !followed ? ACTIVITY_OTHER
								   : span.activity.kind] +=
		span.length;
	bool kept = cpus->answer->keep_spans && followed && span.length;

	if (span.activity.kind == ACTIVITY_IDLE && start == cpus->analysis->first) {
		row->first_idle_ns = span.length;
		row->first_idle_span = kept ? cpus->answer->spans.count : SIZE_MAX;
	}
	row->since = start + span.length;
	return kept ? array_append(&cpus->answer->spans, span) : 0;
}

/* Starts a new span if what the CPU is doing has changed. */
static int update(struct cpus *cpus, struct cpu_row *row, uint64_t now)
{
	struct activity next = present_activity(cpus, row);

	if (next.kind == row->activity.kind && next.task == row->activity.task &&
	    next.handler == row->activity.handler)
		return 0;
	TRY(end_span(cpus, row, now));
	row->activity = next;
	return 0;
}

static int set_task(struct cpus *cpus, struct cpu_row *row, int32_t pid)
{
	row->task = pid ? tasks_get(&cpus->analysis->tasks, pid) : NULL;
	return pid && !row->task ? error_code() : 0;
}

/*
 * Any event says who has the CPU. With no gap and no switch before it, that was so from the start.
 */
static int on_any_event(const struct event *event, const struct binding *binding)
{
	struct cpus *cpus = binding->context;
	struct cpu_row *row = row_of(cpus, event->record);
	bool is_first = !row->last_event && !event->record->lost;

	row->last_event = event->record->ts;
	if (likely(row->known))
		return 0;
	row->known = true;
	TRY(set_task(cpus, row, event->pid));
	return update(cpus, row, is_first ? 0 : event->record->ts);
}

static int on_loss(void *context, const struct record *record)
{
	struct cpus *cpus = context;
	struct cpu_row *row = row_of(cpus, record);

	row->known = row->halted = false;
	row->depth = 0;
	return update(cpus, row, row->last_event);
}

static int swap_softirqs(struct cpus *cpus, struct cpu_row *row, int32_t prev, int32_t next)
{
	struct interrupt *resumed = map_remove(&cpus->preempted_softirqs, (uint32_t)next);
	struct interrupt outermost = row->interrupts[0];
	bool preempted = prev && row->depth && outermost.soft;

	row->depth = resumed ? 1 : 0;
	if (resumed)
		row->interrupts[0] = *resumed;
	free(resumed);
	if (!preempted)
		return 0;
	struct interrupt *kept =
		map_get_or_create(&cpus->preempted_softirqs, (uint32_t)prev, sizeof(*kept));

	if (!kept)
		return error_code();
	*kept = outermost;
	return 0;
}

/* An event from another task than the one that should have the CPU: a switch is missing. */
static int account_for_gap(struct cpus *cpus, struct cpu_row *row, int32_t pid)
{
	const struct task *expected = row->task;

	if (likely(pid == (expected ? expected->pid : 0)))
		return 0;
	TRY(set_task(cpus, row, pid));
	if ((!expected || task_is_a_recorder(expected)) &&
	    (!row->task || task_is_a_recorder(row->task))) {
		cpus->recorder_is_hidden = true;
		row->activity =
			(struct activity){ .kind = row->halted ? ACTIVITY_HALTED : ACTIVITY_IDLE };
	} else {
		cpus->missed_switches++;
		row->activity = (struct activity){ .kind = ACTIVITY_UNKNOWN };
	}
	return 0;
}

static int on_switch(const struct event *event, const struct binding *binding)
{
	struct cpus *cpus = binding->context;
	struct cpu_row *row = row_of(cpus, event->record);
	int32_t prev = event_task_pid(event, ROLE_PREVIOUS),
		next = event_task_pid(event, ROLE_NEXT);

	/* account_for_gap() needs its name. */
	if (prev && !sched_named_task(cpus->analysis, event, ROLE_PREVIOUS))
		return error_code();
	TRY(account_for_gap(cpus, row, prev));
	row->halted = false;
	TRY(swap_softirqs(cpus, row, prev, next));
	TRY(set_task(cpus, row, next));
	return update(cpus, row, event->record->ts);
}

/* The first that is heard of a halt is its end: the trace began within it. */
static void began_halted(struct cpus *cpus, struct cpu_row *row)
{
	row->time[ACTIVITY_IDLE] -= row->first_idle_ns;
	row->time[ACTIVITY_HALTED] += row->first_idle_ns;
	if (row->first_idle_ns && row->first_idle_span != SIZE_MAX)
		cpus->answer->spans.items[row->first_idle_span].activity.kind = ACTIVITY_HALTED;
	if (row->since <= cpus->analysis->first && row->activity.kind == ACTIVITY_IDLE)
		row->activity.kind = ACTIVITY_HALTED;
}

static int on_idle(const struct event *event, const struct binding *binding)
{
	struct cpus *cpus = binding->context;
	struct cpu_row *row = row_of(cpus, event->record);

	TRY(account_for_gap(cpus, row, event->pid));
	row->halted = (uint32_t)bound_integer(event, binding, 0) != IDLE_EXIT;
	if (!row->halted && !row->saw_halt)
		began_halted(cpus, row);
	row->saw_halt = true;
	return update(cpus, row, event->record->ts);
}

/* An exit also ends the handlers within it, whose exits must have been lost. */
static void leave_interrupt(const struct cpus *cpus, struct cpu_row *row, struct interrupt exit)
{
	for (size_t depth = row->depth; depth > 0; depth--) {
		if (row->interrupts[depth - 1].key == exit.key) {
			row->depth = depth - 1;
			return;
		}
	}
	if (row->since <= cpus->analysis->first) /* the trace began within this handler */
		row->activity =
			(struct activity){ .kind = exit.soft ? ACTIVITY_SOFTIRQ : ACTIVITY_HARDIRQ,
					   .task = row->task,
					   .handler = exit.soft ? "softirq unnamed" : "unnamed" };
}

static int on_interrupt(void *context, const struct event *event, struct interrupt interrupt)
{
	struct cpus *cpus = context;
	struct cpu_row *row = row_of(cpus, event->record);

	TRY(account_for_gap(cpus, row, event->pid));
	/* An interrupt ends a halt, though cpu_idle says so only after the handler. */
	row->halted = false;
	if (!interrupt.entering)
		leave_interrupt(cpus, row, interrupt);
	else if (row->depth < NESTING_LIMIT)
		row->interrupts[row->depth++] = interrupt;
	return update(cpus, row, event->record->ts);
}

static int by_cpu(const void *left, const void *right)
{
	return compare_values((*(struct cpu_row *const *)left)->cpu,
			      (*(struct cpu_row *const *)right)->cpu);
}

static int by_start(const void *left, const void *right)
{
	const struct cpu_span *a = left, *b = right;

	return compare_values(a->start, b->start) ?: compare_values(a->machine, b->machine) ?: compare_values(a->cpu, b->cpu);
}

static int make_rows(struct cpus *cpus)
{
	array_for_each(stream, &cpus->analysis->pass->scan->timeline->streams) {
		if (stream->track->source->machine != cpus->analysis->machine ||
		    map_get(&cpus->rows_by_cpu, stream->cpu))
			continue;
		struct cpu_row *row =
			map_get_or_create(&cpus->rows_by_cpu, stream->cpu, sizeof(*row));

		if (!row)
			return error_code();
		row->cpu = stream->cpu;
		row->activity.kind = ACTIVITY_UNKNOWN;
		TRY(array_append(&cpus->rows, row));
	}
	array_sort(&cpus->rows, by_cpu);
	return 0;
}

static int add_notes(struct cpus *cpus)
{
	struct analysis *analysis = cpus->analysis;

	TRY(analysis_note_losses(analysis, "the time in each gap is shown as unknown"));
	if (cpus->missed_switches && !analysis->any_lost)
		TRY(analysis_note(
			analysis,
			"%" PRIu64
			" switches are missing, as in a trace of some tasks only, so the time around each is shown as unknown; record without -F and -P",
			cpus->missed_switches));
	if (cpus->recorder_is_hidden)
		TRY(analysis_note(
			analysis,
			"the recorder left itself out, so some of its own time counts as idle; record --no-filter to see it"));
	if (analysis->pass->recorded_for_it)
		return 0;
	if (!interrupts_seen(analysis))
		return analysis_note(
			analysis,
			"the trace has no interrupts, so their time counts as that of what they interrupted; record -e irq -e irq_vectors too");
	if (!interrupts_of_cpus_seen(analysis))
		return analysis_note(
			analysis,
			"the trace has no timer or inter-processor interrupts, so hard IRQ time is too low; record -e irq_vectors (x86), -e ipi (ARM) or -e powerpc too");
	return 0;
}

static int begin_machine(void *state, struct analysis *analysis, void *answer)
{
	static const struct subscription table[] = {
		{ "*", "*", on_any_event, .every_instance = true },
		{ "sched", "sched_switch", on_switch },
		{ "power", "cpu_idle", on_idle, { "state" } },
		{},
	};
	struct cpus *cpus = state;

	cpus->analysis = analysis;
	cpus->answer = answer;
	cpus->interrupts = (struct interrupt_listener){ .analysis = analysis,
							.handle = on_interrupt,
							.context = cpus };
	analysis->on_loss = on_loss;
	analysis->loss_context = cpus;
	TRY(make_rows(cpus));
	TRY(analysis_subscribe(analysis, table, cpus));
	TRY(sched_events_subscribe(analysis));
	TRY(steal_subscribe(&cpus->answer->steal, analysis));
	return interrupts_subscribe(&cpus->interrupts);
}

static int end_machine(void *state, void *answer)
{
	struct cpus *cpus = state;
	const struct analysis *analysis = cpus->analysis;

	if (!analysis->pass->recorded_for_it && !analysis_count(analysis, "sched_switch"))
		return fail(
			ENODATA,
			"the trace has no sched_switch events; record -e sched_switch -e irq -e irq_vectors -e cpu_idle, or let cpus record: ticktrace cpus COMMAND");
	array_for_each(row, &cpus->rows)
		TRY(end_span(cpus, *row, analysis->last));
	return add_notes(cpus);
}

static void release_machine(void *state)
{
	struct cpus *cpus = state;

	array_free(&cpus->rows);
	map_free(&cpus->rows_by_cpu, free);
	map_free(&cpus->preempted_softirqs, free);
}

int cpus_measure(struct cpus_answer *answer, struct pass *pass)
{
	static const struct analyzer analyzer = {
		.state_size = sizeof(struct cpus),
		.begin = begin_machine,
		.end = end_machine,
		.release = release_machine,
	};
	size_t kept = 0;

	answer->pass = pass;
	TRY(steal_init(&answer->steal, pass));
	TRY(pass_run(pass, &analyzer, answer));
	TRY(steal_finish(&answer->steal));
	array_for_each(span, &answer->spans) {
		if (!pass->machines.items[span->machine].is_left_out)
			answer->spans.items[kept++] = *span;
	}
	answer->spans.count = kept;
	array_sort(&answer->spans, by_start);
	return 0;
}

void cpus_free(struct cpus_answer *answer)
{
	steal_free(&answer->steal);
	array_free(&answer->spans);
}
