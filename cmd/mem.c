// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/mem.h"
#include "text_question.h"

static int count(struct text_question *question)
{
	return mem_print(&question->pass, &question->out);
}

static int run(const struct verb *verb, int argc, char **argv)
{
	struct text_question question = {};

	return text_question_run(&question, verb, argc, argv, count);
}

VERB(mem) = {
	.name = "mem",
	.topic = TOPIC_ANALYZE,
	.summary = "the slab memory that each kernel function asked for, got and wasted",
	.operands = "[FILE...]",
	.description =
		"Shows, for each function that allocates, the bytes that it still held when the trace ended, in all, and at most. Waste is what it got less what it asked for. The trace needs the kmem events.",
	.example = "ticktrace record -e kmem ls\nticktrace mem",
	.groups = { { input_flags } },
	.run = run,
};
