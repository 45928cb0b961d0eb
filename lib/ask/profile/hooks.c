// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/profile/hooks.h"

#include <ctype.h>
#include <stdio.h>

const char *const standard_hooks[] = {
	"irq:softirq_raise,vec/irq:softirq_entry,vec,p",
	"irq:softirq_entry,vec/irq:softirq_exit,vec,p",
	"irq:irq_handler_entry,irq/irq:irq_handler_exit,irq,p",
	"raw_syscalls:sys_enter,id/raw_syscalls:sys_exit,id",
	"ftrace:funcgraph_entry,func/ftrace:funcgraph_exit,func",
	NULL,
};

/* Parses "EVENT,FIELD[,EXTRA]". */
static int parse_side(struct hook_side *side, char *text, char extra[EVENT_NAME_SIZE])
{
	const char *event = strsep(&text, ","), *field = strsep(&text, ",");

	if (!field || !field[0] || (text && strchr(text, ',')))
		return fail(EINVAL, "it is not of the form " HOOK_SYNTAX);
	snprintf(side->field, sizeof(side->field), "%s", field);
	snprintf(extra, EVENT_NAME_SIZE, "%s", text ?: "");
	return event_name_parse(&side->name, event);
}

static int parse_hook_flags(struct hook *hook, const char *flags)
{
	for (; *flags; flags++) {
		int flag = tolower((unsigned char)*flags);

		if (!strchr("psg", flag))
			return fail(EINVAL, "its flags may be p, s and g, not %c", *flags);
		hook->pinned |= flag == 'p';
		hook->stack |= flag == 's';
		hook->global |= flag == 'g';
	}
	return 0;
}

static int parse_parts(struct hook *hook, char *text)
{
	char *start = strsep(&text, "/"), flags[EVENT_NAME_SIZE];

	if (!text || strchr(text, '/'))
		return fail(EINVAL, "it is not of the form " HOOK_SYNTAX);
	TRY(parse_side(&hook->start, start, hook->pid_field));
	TRY(parse_side(&hook->end, text, flags));
	return parse_hook_flags(hook, flags);
}

int hook_parse(struct hook *hook, const char *text)
{
	AUTO_FREE char *copy = string_copy(text);
	size_t length = 0;

	if (!copy)
		return error_code();
	for (const char *at = text; *at; at++)
		if (!isspace((unsigned char)*at))
			copy[length++] = *at;
	copy[length] = '\0';
	*hook = (struct hook){};
	return parse_parts(hook, copy) < 0 ? fail_within("hook '%s'", text) : 0;
}
