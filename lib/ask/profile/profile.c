// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Gathers a profile. Scripts compare its figures with trace-cmd's, so it pairs as that does: a
 * task's scheduler events are plain starts and ends, and do not go through the task states.
 */
#include <stdio.h>

#include "analyze/stacks.h"
#include "ask/profile/hooks.h"
#include "ask/profile/profile_data.h"
#include "timeline/read_ahead.h"

enum {
	RULE_SWITCH,
	RULE_WAKEUP,
	FIRST_HOOK_RULE
};

struct profile {
	struct pass pass;
};

struct profile_rule {
	struct machine_profile *profile;
	struct hook hook;
	uint64_t number;
	enum value_style style;
	struct subscription table[3];
};

static inline struct profile_owner *owner_of(struct machine_profile *profile, enum owner_kind kind,
					     int32_t number)
{
	uint64_t key = (uint64_t)kind << 32 | (uint32_t)number;
	struct profile_owner *owner = map_get(&profile->owners, key);

	if (likely(owner))
		return owner;
	owner = map_get_or_create(&profile->owners, key, sizeof(*owner));
	if (owner)
		*owner = (struct profile_owner){ .kind = kind, .number = number };
	return owner;
}

static inline struct profile_line *line_of(struct machine_profile *profile,
					   const struct profile_owner *owner,
					   const struct event *event, const struct binding *binding,
					   uint64_t value, enum value_style style)
{
	const uint64_t key[] = { (uintptr_t)owner, (uintptr_t)binding->type, value };
	struct profile_line *line =
		owner ? intern_value(&profile->lines, span_of_object(&key), sizeof(*line)) : NULL;

	if (unlikely(line && !line->owner))
		*line = (struct profile_line){ .owner = owner,
					       .type = binding->type,
					       .value = value,
					       .catalog = event->catalog,
					       .style = style };
	return line;
}

static struct awaiting_stack *awaiting(struct machine_profile *profile, const struct event *event)
{
	size_t stream = event->record->stream->first_part;

	return map_get(&profile->awaiting_stacks, stream)
		       ?: map_get_or_create(&profile->awaiting_stacks, stream,
					    sizeof(struct awaiting_stack));
}

static int add_stack(struct machine_profile *profile, struct profile_line *line,
		     const struct interned *stack, uint64_t duration, uint64_t at)
{
	const void *key[] = { line, stack };
	struct profile_stack *sum =
		intern_value(&profile->stacks, span_of_object(&key), sizeof(*sum));

	if (!sum)
		return error_code();
	if (!sum->stack) {
		sum->stack = stack;
		sum->next = line->stacks;
		line->stacks = sum;
	}
	tally_add(&sum->tally, duration, at);
	return 0;
}

static int begin(struct machine_profile *profile, const struct event *event, struct pair_key key,
		 struct profile_line *line)
{
	struct opening *opening = line ? pairing_open(&profile->pairing, key) : NULL;

	if (unlikely(!opening))
		return error_code();
	opening->ts = event->record->ts;
	opening->subject = line;
	line->timed = true;
	*profile->made = (struct awaiting_stack){ .key = key, .line = line };
	return 0;
}

static int finish(struct machine_profile *profile, const struct event *event, struct pair_key key)
{
	const struct opening *opening = pairing_close(&profile->pairing, key);

	if (!opening)
		return 0;
	struct profile_line *line = opening->subject;
	uint64_t now = event->record->ts, duration = now - MIN(now, opening->ts);

	tally_add(&line->tally, duration, now);
	return opening->detail
		       ? add_stack(profile, line, opening->detail, duration, opening->marks[0])
		       : 0;
}

static int on_stack(const struct event *event, const struct binding *binding)
{
	struct machine_profile *profile = binding->context;
	struct awaiting_stack before = profile->made_before;

	if (!before.line)
		return 0;
	const struct interned *stack =
		stack_intern(profile->analysis, event, binding->fields[0], binding->fields[1]);

	if (!stack)
		return error_code();
	if (!before.line->timed)
		return add_stack(profile, before.line, stack, 0, 0);
	struct opening *opening = pairing_find(&profile->pairing, before.key);

	if (opening) {
		opening->detail = stack;
		opening->marks[0] = event->record->ts;
	}
	return 0;
}

static int on_hook(const struct event *event, const struct binding *binding)
{
	const struct profile_rule *rule = binding->context;
	struct machine_profile *profile = rule->profile;
	int32_t cpu = (int32_t)event->record->stream->cpu;
	int32_t pid = binding->fields[1] ? (int32_t)bound_integer(event, binding, 1) : event->pid;
	const struct profile_owner *owner = !rule->hook.global ? owner_of(profile, OWNER_TASK, pid)
					    : rule->hook.pinned
						    ? owner_of(profile, OWNER_CPU, cpu)
						    : owner_of(profile, OWNER_GLOBAL, 0);
	uint64_t value = field_unsigned(binding->fields[0], event->data);
	struct pair_key key = { .rule = rule->number |
					(rule->hook.pinned ? (uint64_t)cpu << 32 : 0),
				.scope = (uintptr_t)owner,
				.value = value };

	if (!binding->subscription->detail)
		return finish(profile, event, key);
	return begin(profile, event, key,
		     line_of(profile, owner, event, binding, value, rule->style));
}

/* As in trace-cmd, a task keeps the first name that it is given, until it calls exec. */
static struct profile_owner *named_task(struct machine_profile *profile, const struct event *event,
					enum task_role role)
{
	struct profile_owner *task = owner_of(profile, OWNER_TASK, event_task_pid(event, role));
	struct span comm = task && !task->comm[0] ? event_task_comm(event, role) : (struct span){};

	if (comm.size)
		snprintf(task->comm, sizeof(task->comm), "%.*s", (int)comm.size, comm.data);
	return task;
}

static struct pair_key task_key(uint64_t rule, const struct profile_owner *task)
{
	return (struct pair_key){ .rule = rule, .scope = (uintptr_t)task, .value = 0 };
}

/* A task is off its CPU until it is woken or, if it was preempted, until it is switched in. */
static int on_switch(const struct event *event, const struct binding *binding)
{
	struct machine_profile *profile = binding->context;
	struct profile_owner *prev = named_task(profile, event, ROLE_PREVIOUS);
	const struct profile_owner *next = named_task(profile, event, ROLE_NEXT);

	if (!prev || !next)
		return error_code();
	prev->asleep = bound_integer(event, binding, 0);
	TRY(begin(profile, event, task_key(RULE_SWITCH, prev),
		  line_of(profile, prev, event, binding, bound_integer(event, binding, 0),
			  STYLE_STATE)));
	TRY(finish(profile, event, task_key(RULE_WAKEUP, next)));
	return finish(profile, event, task_key(RULE_SWITCH, next));
}

static int on_wakeup(const struct event *event, const struct binding *binding)
{
	struct machine_profile *profile = binding->context;

	if (binding->fields[0] && !bound_integer(event, binding, 0))
		return 0;
	struct profile_owner *task = named_task(profile, event, ROLE_WOKEN);

	if (!task || !task->asleep)
		return task ? 0 : error_code();
	task->asleep = false;

	TRY(finish(profile, event, task_key(RULE_SWITCH, task)));
	return begin(profile, event, task_key(RULE_WAKEUP, task),
		     line_of(profile, task, event, binding, event_task_pid(event, ROLE_WOKEN),
			     STYLE_WAKEUP));
}

static int on_exec(const struct event *event, const struct binding *binding)
{
	struct profile_owner *task = owner_of(binding->context, OWNER_TASK, event->pid);

	if (!task)
		return error_code();
	task->comm[0] = '\0';
	return 0;
}

/* An event that is no half of a pair is counted by the value of its first field. */
static int on_other(const struct event *event, const struct binding *binding)
{
	struct machine_profile *profile = binding->context;
	const struct event_type *type = event->type;
	const struct field *first = type->common_count < type->fields.count
					    ? &type->fields.items[type->common_count]
					    : NULL;
	struct profile_line *line =
		line_of(profile, owner_of(profile, OWNER_TASK, event->pid), event, binding,
			field_unsigned(first, event->data), binding->subscription->detail);

	if (unlikely(!line))
		return error_code();
	line->tally.count++;
	profile->made->line = line;
	return 0;
}

static const struct subscription scheduler_and_stacks[] = {
	{ "sched", "sched_switch", on_switch, { "prev_state" } },
	{ "sched", "sched_wakeup", on_wakeup, { "success" } },
	{ "sched", "sched_process_exec", on_exec },
	{ "ftrace", "kernel_stack", on_stack, { "caller", "size" }, .every_instance = true },
	{ "ftrace", "function", on_other, .detail = STYLE_FUNCTION, .every_instance = true },
	{},
};

static const struct subscription the_rest[] = {
	{ "*", "*", on_other, .detail = STYLE_HEX, .every_instance = true, .last_resort = true },
	{},
};

static struct subscription subscription_for(const struct hook_side *side, const char *pid_field)
{
	return (struct subscription){
		.system = side->name.system[0] ? side->name.system : "*",
		.name = side->name.event,
		.handle = on_hook,
		.fields = { side->field, pid_field && pid_field[0] ? pid_field : NULL },
		.detail = pid_field != NULL,
		.every_instance = starts_with(side->name.event, "funcgraph_")
	};
}

static int check_side(const struct hook_side *side, const char *pid_field, struct scan *scan)
{
	const struct event_type *type = event_name_require(&side->name, scan);

	if (!type || !event_field_require(type, side->field) ||
	    (pid_field[0] && !event_field_require(type, pid_field)))
		return error_code();
	return 0;
}

static enum value_style standard_style(const char *event)
{
	if (starts_with(event, "softirq_"))
		return STYLE_SOFTIRQ;
	return streq(event, "sys_enter")	 ? STYLE_DECIMAL
	       : streq(event, "funcgraph_entry") ? STYLE_FUNCTION
						 : STYLE_HEX;
}

/* As it is, or as record -G stores it. */
static bool is_standard(const char *text)
{
	for (const char *const *hook = standard_hooks; *hook; hook++)
		if (starts_with(text, *hook) &&
		    strspn(text + strlen(*hook), "g") == strlen(text + strlen(*hook)))
			return true;
	return false;
}

/* An event starts one kind of pair: the user's hooks are added first, and so have their way. */
static int add_rule(struct machine_profile *profile, const char *text)
{
	bool standard = is_standard(text);
	struct hook hook;

	TRY(hook_parse(&hook, text));
	if (!standard &&
	    (check_side(&hook.start, hook.pid_field, profile->analysis->pass->scan) < 0 ||
	     check_side(&hook.end, "", profile->analysis->pass->scan) < 0))
		return fail_within("hook '%s'", text);
	array_for_each(other, &profile->rules)
		if (streq((*other)->hook.start.name.event, hook.start.name.event))
			return 0;
	struct profile_rule *rule = allocate(1, sizeof(*rule));

	if (!rule || array_append(&profile->rules, rule) < 0) {
		free(rule);
		return error_code();
	}
	hook.global |= standard && hook.pinned && profile->options->global_interrupts;
	*rule = (struct profile_rule){ .profile = profile,
				       .hook = hook,
				       .number = FIRST_HOOK_RULE + profile->rules.count,
				       .style = standard ? standard_style(hook.start.name.event)
							 : STYLE_HEX };
	rule->table[0] = subscription_for(&rule->hook.end, NULL);
	rule->table[1] = subscription_for(&rule->hook.start, rule->hook.pid_field);
	return analysis_subscribe(profile->analysis, rule->table, rule);
}

static int on_loss(void *context, const struct record *record)
{
	struct machine_profile *profile = context;

	pairing_abandon_all(&profile->pairing);
	return 0;
}

static int begin_machine(void *state, struct analysis *analysis, void *options)
{
	struct machine_profile *profile = state;

	profile->analysis = analysis;
	profile->options = options;
	analysis->on_loss = on_loss;
	analysis->loss_context = profile;
	TRY(analysis_subscribe(analysis, scheduler_and_stacks, profile));
	array_for_each(hook, &profile->options->hooks)
		TRY(add_rule(profile, *hook));
	array_for_each(first, &analysis->machine->recordings)
		array_for_each(option, &(*first)->file->header.options.all)
			TRY(option->id == OPTION_HOOK
				    ? add_rule(profile, (const char *)option->data)
				    : 0);
	for (const char *const *hook = standard_hooks; *hook; hook++)
		TRY(add_rule(profile, *hook));
	return analysis_subscribe(analysis, the_rest, profile);
}

static int end_machine(void *state, void *options)
{
	struct machine_profile *profile = state;

	return analysis_note_losses(profile->analysis, "counts and totals are too low");
}

static void release_machine(void *state)
{
	struct machine_profile *profile = state;

	array_for_each(rule, &profile->rules)
		free(*rule);
	array_free(&profile->rules);
	map_free(&profile->awaiting_stacks, free);
	map_free(&profile->owners, free);
	intern_free(&profile->lines, NULL);
	intern_free(&profile->stacks, NULL);
	pairing_free(&profile->pairing);
}

struct profile *profile_open(struct scan *scan, const struct profile_options *options)
{
	static const struct analyzer analyzer = {
		.state_size = sizeof(struct machine_profile),
		.begin = begin_machine,
		.end = end_machine,
		.release = release_machine,
	};
	struct profile *profile = allocate(1, sizeof(*profile));

	if (profile && (pass_init(&profile->pass, scan) < 0 ||
			pass_begin(&profile->pass, &analyzer, (void *)options) < 0))
		profile_close(take(profile));
	return profile;
}

int profile_add(struct profile *profile, const struct event *event)
{
	struct analysis *analysis = pass_analysis_of(&profile->pass, event);
	struct machine_profile *machine = analysis->state;

	machine->made = awaiting(machine, event);
	if (unlikely(!machine->made))
		return error_code();
	machine->made_before = *machine->made;
	machine->made->line = NULL;
	return analysis_feed(analysis, event);
}

int profile_print(struct profile *profile, struct buffer *out)
{
	TRY(pass_end(&profile->pass));
	array_for_each(analysis, &profile->pass.machines)
		TRY(analysis->is_left_out ? 0 : machine_profile_print(analysis->state, out));
	pass_log_notes(&profile->pass);
	return 0;
}

void profile_close(struct profile *profile)
{
	if (profile)
		pass_free(&profile->pass);
	free(profile);
}

int profile_scan(struct scan *scan, const struct profile_options *options, struct buffer *out)
{
	struct profile *profile = profile_open(scan, options);
	AUTO_READ_AHEAD ahead = { .timeline = scan->timeline };
	int result = profile ? 0 : error_code();

	for (const struct event *event; result == 0 && (event = scan_next(scan));
	     read_ahead_tick(&ahead))
		result = profile_add(profile, event);
	if (result == 0)
		result = profile_print(profile, out);
	profile_close(profile);
	return result;
}
