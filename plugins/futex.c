// SPDX-License-Identifier: LGPL-2.1-or-later
/* The futex system call: its operation by name, and only the arguments that the operation uses. */
#include "plugins.h"

#define FUTEX_PRIVATE 128
#define FUTEX_REALTIME 256

enum {
	OP,
	UADDR,
	VAL,
	UTIME,
	UADDR2,
	VAL3
};

/* From futex(2). A letter for each argument from val on: hexadecimal, decimal or unused. */
static const struct operation {
	const char *name, *arguments;
} operations[] = {
	{ "WAIT", "xx--" },	      { "WAKE", "d---" },	 { "FD", "d---" },
	{ "REQUEUE", "ddx-" },	      { "CMP_REQUEUE", "ddxx" }, { "WAKE_OP", "ddxx" },
	{ "LOCK_PI", "-x--" },	      { "UNLOCK_PI", "----" },	 { "TRYLOCK_PI", "----" },
	{ "WAIT_BITSET", "xx-x" },    { "WAKE_BITSET", "d--x" }, { "WAIT_REQUEUE_PI", "xxxx" },
	{ "CMP_REQUEUE_PI", "ddxx" },
};

static void add_argument(struct buffer *out, size_t which, char style, uint64_t value)
{
	static const struct specifier hex = { .letter = 'x', .longs = 2, .precision = 8 };
	static const char *const labels[] = {
		[UADDR] = " uaddr=", " val=", " utime=", " uaddr2=", " val3="
	};

	if (style == 'd') {
		buffer_add_text(out, which == UTIME ? " val2=" : labels[which]);
		buffer_add_decimal(out, value);
	} else if (style == 'x') {
		buffer_add_text(out, labels[which]);
		buffer_add_text(out, "0x");
		specifier_add_number(out, &hex, value);
	}
}

static void render(const struct renderer *renderer, struct span record, const struct note *note,
		   struct canvas *canvas)
{
	uint64_t op = field_unsigned(renderer->fields[OP], record);
	uint64_t command = op & ~(uint64_t)(FUTEX_PRIVATE | FUTEX_REALTIME);
	struct buffer *out = &canvas->out;

	if (command >= ARRAY_SIZE(operations)) {
		render_plan_run(renderer->plan, record, canvas);
		return;
	}
	buffer_add_text(out, "op=FUTEX_");
	buffer_add_text(out, operations[command].name);
	buffer_add_text(out, op & FUTEX_PRIVATE ? "|FUTEX_PRIVATE_FLAG" : "");
	buffer_add_text(out, op & FUTEX_REALTIME ? "|FUTEX_CLOCK_REALTIME" : "");
	for (size_t i = UADDR; i <= VAL3; i++)
		add_argument(out, i,
			     (char)(i == UADDR ? 'x' : operations[command].arguments[i - VAL]),
			     field_unsigned(renderer->fields[i], record));
}

const struct plugin futex_plugin = {
	.name = "futex",
	.replaces = "plugin_futex.so",
	.handlers = (const struct handler[]){ { "syscalls",
						"sys_enter_futex",
						{ "op", "uaddr", "val", "utime", "uaddr2", "val3" },
						6,
						.render = render },
					      {} },
};
