// SPDX-License-Identifier: LGPL-2.1-or-later
/* The part of an answer that tells of guests' CPUs on their hosts. */
#include "analyze/steal.h"
#include "base/human.h"
#include "present/table.h"

#define THIEVES_SHOWN 3

static const char *thief_name(const struct vcpu_time *vcpu, const struct thief *thief)
{
	const struct task *task = tasks_find(&vcpu->host->tasks, thief->pid);

	return task ? analysis_task_comm(vcpu->host, task)
		    : analysis_task_name(vcpu->host, thief->pid);
}

static void add_row(struct table *table, const struct vcpu_time *vcpu)
{
	AUTO_BUFFER thieves = {};

	table_text(table, vcpu->guest->machine->name);
	table_count(table, vcpu->cpu);
	table_text(table, vcpu->host->machine->name);
	table_format(table, "%d", vcpu->thread);
	table_duration(table, vcpu->running);
	table_duration(table, vcpu->asleep);
	table_duration(table, vcpu->stolen);
	for (size_t i = 0; i < MIN(vcpu->thieves.count, THIEVES_SHOWN); i++) {
		const struct thief *thief = &vcpu->thieves.items[i];

		buffer_printf(&thieves, "%s%s-%d (%s)", i ? ", " : "", thief_name(vcpu, thief),
			      thief->pid, human_duration((int64_t)thief->time).text);
	}
	table_text(table, buffer_text(&thieves));
	table->cells.failed |= thieves.failed;
}

void steal_print(const struct steal *steal, struct buffer *out)
{
	AUTO_TABLE table = { .alignment = "lrlrrrrl" };

	if (!steal->vcpus.count)
		return;
	table_headings(&table, "guest|CPU|host|thread|running|asleep|stolen|by");
	array_for_each(vcpu, &steal->vcpus)
		add_row(&table, vcpu);
	buffer_add_text(out, "\nThe guests' CPUs on their hosts:\n");
	table_print(&table, out);
}

static void add_json_vcpu(struct json *json, const struct vcpu_time *vcpu)
{
	json_begin_row(json);
	json_text(json, "machine", vcpu->guest->machine->name);
	json_unsigned(json, "cpu", vcpu->cpu);
	json_text(json, "host", vcpu->host->machine->name);
	json_signed(json, "thread", vcpu->thread);
	json_unsigned(json, "running_ns", vcpu->running);
	json_unsigned(json, "asleep_ns", vcpu->asleep);
	json_unsigned(json, "stolen_ns", vcpu->stolen);
	json_begin_array(json, "stolen_by");
	array_for_each(thief, &vcpu->thieves) {
		json_begin_object(json, NULL);
		json_text(json, "comm", thief_name(vcpu, thief));
		json_signed(json, "pid", thief->pid);
		json_unsigned(json, "total_ns", thief->time);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void steal_add_json(const struct steal *steal, struct json *json)
{
	json_new_line(json);
	json_begin_array(json, "vcpus");
	array_for_each(vcpu, &steal->vcpus)
		add_json_vcpu(json, vcpu);
	json_end_array(json);
}
