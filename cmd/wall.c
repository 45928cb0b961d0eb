// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/wall/wall.h"
#include "answer.h"
#include "ask/wall/wall_plan.h"
#include "question.h"

#define ROWS_ON_SCREEN 10

struct settings {
	struct question question;
	bool folded;
	const char *folded_path;
	struct wall_answer wall;
};

static int set_folded(void *given, const char *path, size_t detail)
{
	struct settings *settings = given;

	settings->folded = true;
	settings->folded_path = path && !streq(path, "-") ? path : NULL;
	return 0;
}

static const struct flag flags[] = {
	{ 0, "user-stacks", NULL, "add user frames to the stacks",
	  SETS_TRUE(struct settings, wall.user_stacks) },
	{ 0, "folded", "[FILE]",
	  "print stacks for a flame graph in place of the table, or write them to FILE",
	  set_folded },
	{},
};

static int answer(struct settings *settings)
{
	struct question *question = &settings->question;
	size_t limit = question_row_limit(question, ROWS_ON_SCREEN);
	AUTO_BUFFER stacks = {};

	if (settings->folded)
		wall_print_folded(&settings->wall,
				  settings->folded_path ? &stacks : &question->out);
	if (!settings->folded || settings->folded_path)
		(question->json ? wall_print_json : wall_print)(&settings->wall, limit,
								&question->out);
	int status = question_answer(question);

	if (settings->folded_path)
		TRY(write_answer(&stacks, settings->folded_path, &question->selection.timeline));
	return status;
}

static void settings_free(struct settings *settings)
{
	wall_free(&settings->wall);
	question_free(&settings->question);
}

static int add_events(struct question_plan *plan, void *wall)
{
	return wall_plan(plan, ((struct wall_answer *)wall)->user_stacks);
}

static int run(const struct verb *verb, int argc, char **argv)
{
	CLEANUP(settings_free) struct settings settings = {};
	struct question *question = &settings.question;
	int records = question_parse(question, verb, argc, argv);
	bool prints_stacks = settings.folded && !settings.folded_path;

	TRY(records);
	if (prints_stacks && (question->json || question->has_top))
		return fail(
			EINVAL,
			"%s is for the table, which --folded replaces; use --folded=FILE to get both",
			question->json ? "--json" : "--top");
	TRY(question_check_output(question, settings.folded_path));
	question->stdout_is_data |= prints_stacks;
	if (records)
		TRY(question_plan_all(&question->plan, add_events, &settings.wall));
	int status = question_open(question);

	if (status)
		return status;
	TRY(wall_measure(&settings.wall, &question->pass));
	return answer(&settings);
}

VERB(wall) = {
	.name = "wall",
	.topic = TOPIC_ANALYZE,
	.summary = "where did the elapsed time go? running, runnable, blocked and sleeping",
	.operands = "[COMMAND...]",
	.description =
		"Splits the lifetime of COMMAND and of each of its children into time running, runnable, blocked (uninterruptible, as for I/O) and sleeping. Then it shows the stacks at which they waited longest, and who woke them. -F is implied, unless -P or --cgroup is given.",
	.example =
		"ticktrace wall make\nticktrace wall -P 1234 --duration 10\nticktrace wall --user-stacks --folded=build.folded make",
	.groups = { { flags }, { top_flags }, QUESTION_FLAG_GROUPS },
	.takes_command = true,
	.run = run,
};
