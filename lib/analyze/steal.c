// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/steal.h"

#include "analyze/sched_events.h"
#include "file/guest_options.h"

#define NOBODY_KNOWN (-1)

static int add_guest(struct steal *steal, struct analysis *host, const struct source *host_file,
		     struct analysis *guest, const struct source *guest_file)
{
	AUTO_GUEST_THREADS threads = {};

	TRY(guest_option_find(&host_file->file->header, guest_file->trace_id, &threads));
	array_for_each(known, &steal->vcpus) {
		if (known->guest == guest)
			return 0;
	}
	for (uint32_t cpu = 0; cpu < threads.all.count; cpu++) {
		struct vcpu_time vcpu = {
			.host = host, .guest = guest, .cpu = cpu, .thread = threads.all.items[cpu]
		};

		if (vcpu.thread > 0)
			TRY(array_append(&steal->vcpus, vcpu));
	}
	return 0;
}

int steal_init(struct steal *steal, struct pass *pass)
{
	const struct timeline *timeline = pass->scan->timeline;

	array_for_each(host, &timeline->sources) {
		if (!options_find(&host->file->header.options, OPTION_GUEST))
			continue;
		array_for_each(guest, &timeline->sources) {
			if (guest->machine != host->machine)
				TRY(add_guest(steal, &pass->machines.items[host->machine->index],
					      host, &pass->machines.items[guest->machine->index],
					      guest));
		}
	}
	return 0;
}

static uint64_t cpu_key(const struct analysis *host, uint32_t cpu)
{
	return (uint64_t)host->machine->index << 32 | cpu;
}

/* The guest cannot switch tasks meanwhile, so it is one task that loses the time. */
static int charge(struct vcpu_time *vcpu, int32_t pid, uint64_t now)
{
	uint64_t time = now - MIN(now, vcpu->since);

	vcpu->since = now;
	vcpu->stolen += time;
	if (vcpu->guest_task)
		vcpu->guest_task->stolen += time;
	array_for_each(thief, &vcpu->thieves) {
		if (thief->pid == pid) {
			thief->time += time;
			return 0;
		}
	}
	return time ? array_append(&vcpu->thieves, ((struct thief){ .pid = pid, .time = time }))
		    : 0;
}

static int charge_present_task(struct steal *steal, struct vcpu_time *vcpu, uint64_t now)
{
	const int32_t *pid = map_get(&steal->running, cpu_key(vcpu->host, vcpu->host_cpu));

	return charge(vcpu, pid ? *pid : NOBODY_KNOWN, now);
}

static void start_waiting(struct vcpu_time *vcpu, uint32_t cpu, uint64_t now)
{
	const struct task *thread = tasks_find(&vcpu->host->tasks, vcpu->thread);

	vcpu->is_waiting = thread && thread->state == TASK_RUNNABLE;
	vcpu->host_cpu = cpu;
	vcpu->since = now;
}

static int on_host_switch(struct steal *steal, struct vcpu_time *vcpu, const struct event *event)
{
	int32_t previous = event_task_pid(event, ROLE_PREVIOUS);
	bool starts = event_task_pid(event, ROLE_NEXT) == vcpu->thread;
	uint32_t cpu = event->record->stream->cpu;
	uint64_t now = event->record->ts;

	if (previous == vcpu->thread)
		start_waiting(vcpu, cpu, now);
	else if (vcpu->is_waiting && vcpu->host_cpu == cpu)
		TRY(charge(vcpu, previous, now));
	else if (vcpu->is_waiting && starts)
		TRY(charge_present_task(steal, vcpu, now));
	vcpu->is_waiting &= !starts;
	return 0;
}

static struct analysis *analysis_of(const struct steal *steal, const struct event *event)
{
	return pass_analysis_of(steal->vcpus.items->host->pass, event);
}

static int on_switch(const struct event *event, const struct binding *binding)
{
	struct steal *steal = binding->context;
	struct analysis *analysis = analysis_of(steal, event);
	uint32_t cpu = event->record->stream->cpu;
	int32_t next = event_task_pid(event, ROLE_NEXT);

	array_for_each(vcpu, &steal->vcpus) {
		if (vcpu->host == analysis)
			TRY(on_host_switch(steal, vcpu, event));
		if (vcpu->guest == analysis && vcpu->cpu == cpu)
			vcpu->guest_task = tasks_find(&analysis->tasks, next);
	}
	int32_t *running =
		map_get_or_create(&steal->running, cpu_key(analysis, cpu), sizeof(*running));

	if (running)
		*running = next;
	return running ? 0 : -ENOMEM;
}

/* A wakeup or a migration names the CPU that the thread now waits for. */
static int on_queued(const struct event *event, const struct binding *binding)
{
	struct steal *steal = binding->context;

	array_for_each(vcpu, &steal->vcpus) {
		if (vcpu->host != analysis_of(steal, event) ||
		    vcpu->thread != bound_integer(event, binding, 0))
			continue;
		if (vcpu->is_waiting)
			TRY(charge_present_task(steal, vcpu, event->record->ts));
		start_waiting(vcpu, bound_integer(event, binding, 1), event->record->ts);
	}
	return 0;
}

int steal_subscribe(struct steal *steal, struct analysis *analysis)
{
	static const struct subscription table[] = {
		{ "sched", "sched_switch", on_switch },
		{ "sched", "sched_waking", on_queued, { "pid", "target_cpu" } },
		{ "sched", "sched_wakeup", on_queued, { "pid", "target_cpu" } },
		{ "sched", "sched_migrate_task", on_queued, { "pid", "dest_cpu" } },
		{},
	};

	return steal->vcpus.count ? analysis_subscribe(analysis, table, steal) : 0;
}

static int by_time(const void *left, const void *right)
{
	const struct thief *a = left, *b = right;

	return compare_values(b->time, a->time) ?: compare_values(a->pid, b->pid);
}

/* Returns whether the host's trace tells of it. */
static int finish_vcpu(struct steal *steal, struct vcpu_time *vcpu)
{
	const struct task *thread = tasks_find(&vcpu->host->tasks, vcpu->thread);

	if (!thread)
		return 0;
	if (vcpu->is_waiting)
		TRY(charge_present_task(steal, vcpu, vcpu->host->last));
	vcpu->running = thread->time[TASK_RUNNING];
	vcpu->asleep = thread->time[TASK_SLEEPING] + thread->time[TASK_BLOCKED];
	array_sort(&vcpu->thieves, by_time);
	return 1;
}

int steal_finish(struct steal *steal)
{
	for (size_t i = steal->vcpus.count; i--;) {
		struct vcpu_time *vcpu = &steal->vcpus.items[i];
		int is_known = finish_vcpu(steal, vcpu);

		TRY(is_known);
		if (is_known)
			continue;
		array_free(&vcpu->thieves);
		memmove(vcpu, vcpu + 1, (--steal->vcpus.count - i) * sizeof(*vcpu));
	}
	if (!steal->vcpus.count || sched_saw_wakeups(steal->vcpus.items->host))
		return 0;
	return analysis_note(
		steal->vcpus.items->host,
		"the trace has no wakeups, so a vCPU's wait after a sleep counts as asleep; record -e sched_waking too");
}

void steal_free(struct steal *steal)
{
	array_for_each(vcpu, &steal->vcpus)
		array_free(&vcpu->thieves);
	array_free(&steal->vcpus);
	map_free(&steal->running, free);
}
