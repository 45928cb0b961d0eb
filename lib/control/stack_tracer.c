// SPDX-License-Identifier: LGPL-2.1-or-later
#include "control/stack_tracer.h"

#include "tracefs/setting.h"

#define SWITCH "/proc/sys/kernel/stack_tracer_enabled"

static int require_stack_tracer(void)
{
	TRY(kernel_init());
	if (!kernel_has("", "stack_trace"))
		return fail(ENOTSUP, "this kernel was built without CONFIG_STACK_TRACER");
	return 0;
}

int stack_tracer_do(enum stack_action action)
{
	TRY(require_stack_tracer());
	if (action == STACK_RESET)
		return kernel_write("", "stack_max_size", "0");
	return kernel_write("", SWITCH, action == STACK_START ? "1" : "0");
}

bool stack_tracer_is_running(void)
{
	return setting_number("", SWITCH) > 0;
}

int stack_tracer_describe(struct buffer *out)
{
	AUTO_NAMES lines = {};

	TRY(require_stack_tracer());
	TRY(kernel_words("", "stack_trace", "\n", &lines));
	buffer_printf(out, "(stack tracer %s)\n",
		      stack_tracer_is_running() ? "running" : "not running");
	array_for_each(line, &lines.all) {
		if (**line != '#')
			buffer_printf(out, "%s\n", *line);
	}
	return buffer_check(out);
}
