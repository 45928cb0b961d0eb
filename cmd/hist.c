// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/hist/hist.h"
#include "answer.h"
#include "text_question.h"

struct settings {
	struct text_question question;
	bool merge_tasks;
};

static const struct flag flags[] = {
	{ 'P', NULL, NULL, "count all tasks together", SETS_TRUE(struct settings, merge_tasks) },
	{},
};

static int count(struct text_question *question)
{
	TRY(hist_measure(&question->pass, ((struct settings *)question)->merge_tasks));
	return hist_print(&question->pass, &question->out, drain_answer);
}

static int run(const struct verb *verb, int argc, char **argv)
{
	struct settings settings = {};

	return text_question_run(&settings.question, verb, argc, argv, count);
}

VERB(hist) = {
	.name = "hist",
	.topic = TOPIC_ANALYZE,
	.summary = "the commonest functions and events, with the calls that led to them",
	.operands = "[FILE...]",
	.description =
		"Counts each task's functions and events, the commonest first. Under each is the tree of its callers, from the function tracers or from stack traces. For how long things take, see 'ticktrace latency'.",
	.example = "ticktrace record -p function -F ls\nticktrace hist -P",
	.groups = { { flags }, { input_flags } },
	.run = run,
};
