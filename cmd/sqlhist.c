// SPDX-License-Identifier: LGPL-2.1-or-later
#include "answer.h"
#include "base/io.h"
#include "control.h"
#include "control/sql.h"

struct sqlhist_settings {
	struct sql_request request;
	const char *file;
};

#define TEXT_OF(member) SETS_TEXT(struct sqlhist_settings, member)
#define TRUTH_OF(member) SETS_TRUE(struct sqlhist_settings, member)

static const struct flag sqlhist_flags[] = {
	{ 'e', NULL, NULL, "run the commands too", TRUTH_OF(request.execute) },
	{ 'n', NULL, "NAME", "name the synthetic event (default Anonymous)",
	  TEXT_OF(request.name) },
	{ 'f', NULL, "FILE", "read the statement from a file, or from standard input if it is -",
	  TEXT_OF(file) },
	{ 't', NULL, "DIR", "take the events from this copy of tracefs; needs no root",
	  TEXT_OF(request.formats) },
	{ 'B', NULL, "INSTANCE", "put the triggers in this instance", flag_set_instance,
	  offsetof(struct sqlhist_settings, request.instance) },
	{ 'm', NULL, "COLUMN", "act only when the column is the greatest so far",
	  TEXT_OF(request.on_maximum) },
	{ 'c', NULL, "COLUMN", "act only when the column changes", TEXT_OF(request.on_change) },
	{ 's', NULL, NULL, "take a snapshot instead of emitting the event",
	  TRUTH_OF(request.snapshot) },
	{ 'T', NULL, NULL, "emit the event and take a snapshot",
	  TRUTH_OF(request.trace_and_snapshot) },
	{ 'S', NULL, "FIELD,...",
	  "save these fields of the second event in the histogram, instead of emitting the event",
	  TEXT_OF(request.saved_fields) },
	{},
};

static int read_statement(const char *file, char **words, struct buffer *statement)
{
	if (file && *words)
		return fail(EINVAL, "give the statement either with -f or on the command line");
	if (file)
		TRY(streq(file, "-") ? read_all(STDIN_FILENO, statement, "standard input")
				     : read_file(file, statement));
	for (; *words; words++)
		buffer_printf(statement, "%s ", *words);
	if (strlen(buffer_text(statement)) != statement->size)
		return fail(EINVAL, "%s has NUL bytes: save it as UTF-8 text", file);
	return buffer_check(statement);
}

static int run_sqlhist(const struct verb *verb, int argc, char **argv)
{
	struct sqlhist_settings settings = { .request.instance = "" };
	AUTO_BUFFER statement = {};
	AUTO_BUFFER script = {};
	int first = parse_flags(verb, argc, argv, &settings);

	TRY(first);
	TRY(read_statement(settings.file, argv + first, &statement));
	settings.request.statement = buffer_text(&statement);
	TRY(sql_run(&settings.request, &script));
	return print_answer(&script);
}

VERB(sqlhist) = {
	.name = "sqlhist",
	.topic = TOPIC_CONTROL,
	.summary = "make a histogram or a synthetic event from SQL",
	.operands = "[STATEMENT...]",
	.description =
		"Prints the shell commands that make a histogram of an event (SELECT ... FROM) "
		"or a synthetic event that joins two (SELECT ... FROM ... JOIN ... ON). The "
		"language is that of tracefs_sql(3).",
	.example = "ticktrace sqlhist -e 'SELECT comm, pid FROM sched_waking'\n"
		   "ticktrace show --hist sched_waking",
	.groups = { { sqlhist_flags } },
	.run = run_sqlhist,
};
