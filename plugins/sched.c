// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Context switches and wake-ups, in short. They also name the tasks that the kernel did not save.
 */
#include "file/task_states.h"
#include "plugins.h"

/* A task's three fields. A switch has those of the next task after them. */
enum {
	PID,
	COMM,
	PRIO,
	NEXT_TASK
};
enum {
	PREV_STATE = 2 * NEXT_TASK
};
enum {
	SUCCESS = NEXT_TASK,
	TARGET_CPU
};

static void learn_names(struct renderer *renderer, struct turn *turn)
{
	event_learn_names(turn->event);
}

static void add_task(struct buffer *out, const struct field *const *task, struct span record)
{
	add_span(out, field_text(task[COMM], record));
	buffer_add_char(out, ':');
	buffer_add_decimal(out, field_unsigned(task[PID], record));
	buffer_add_text(out, " [");
}

static bool bind_switch(struct renderer *renderer)
{
	struct task_states *states = renderer->data = allocate(1, sizeof(*states));

	if (states)
		*states = task_states_of(renderer->type);
	return states;
}

static void render_switch(const struct renderer *renderer, struct span record,
			  const struct note *note, struct canvas *canvas)
{
	const struct field *const *fields = renderer->fields;
	struct buffer *out = &canvas->out;

	add_task(out, fields, record);
	buffer_add_signed(out, (int32_t)field_unsigned(fields[PRIO], record));
	buffer_add_text(out, "] ");
	task_states_add(out, renderer->data, field_unsigned(fields[PREV_STATE], record));
	buffer_add_text(out, " ==> ");
	add_task(out, fields + NEXT_TASK, record);
	buffer_add_signed(out, (int32_t)field_unsigned(fields[NEXT_TASK + PRIO], record));
	buffer_add_char(out, ']');
}

static void render_wakeup(const struct renderer *renderer, struct span record,
			  const struct note *note, struct canvas *canvas)
{
	static const struct specifier three_digits = {
		.letter = 'u', .zero = true, .width = 3, .precision = NO_PRECISION
	};
	const struct field *const *fields = renderer->fields;
	struct buffer *out = &canvas->out;

	add_task(out, fields, record);
	buffer_add_signed(out, (int32_t)field_unsigned(fields[PRIO], record));
	buffer_add_char(out, ']');
	if (fields[SUCCESS]) {
		buffer_add_text(out, " success=");
		buffer_add_decimal(out, field_unsigned(fields[SUCCESS], record));
	}
	if (fields[TARGET_CPU]) {
		buffer_add_text(out, " CPU:");
		specifier_add_number(out, &three_digits,
				     field_unsigned(fields[TARGET_CPU], record));
	}
}

#define WAKEUP(event)                                                                              \
	{                                                                                          \
		"sched", event, { "pid", "comm", "prio", "success", "target_cpu" }, 3,             \
			.prepare = learn_names, .render = render_wakeup                            \
	}

const struct plugin sched_plugin = {
	.name = "sched",
	.replaces = "plugin_sched_switch.so",
	.handlers = (const struct handler[]){ { "sched",
						"sched_switch",
						{ "prev_pid", "prev_comm", "prev_prio", "next_pid",
						  "next_comm", "next_prio", "prev_state" },
						7,
						.bind = bind_switch,
						.prepare = learn_names,
						.render = render_switch },
					      WAKEUP("sched_wakeup"),
					      WAKEUP("sched_wakeup_new"),
					      {} },
};
