// SPDX-License-Identifier: LGPL-2.1-or-later
/* The verbs' tables for other programs: bash completion and the making of manual pages. */
#include "clock/clocks.h"
#include "manual.h"

static const struct flag flags[] = {
	{ 0, "man", NULL, "print a manual page: the verb's, or else the main one", flag_set_true },
	{}
};

static void print_clocks(bool timelines)
{
	enum clock_id parsed;

	fputs(timeline_clock_name(CLK_TSC), stdout);
	for (enum clock_id id = 0; id < CLK_COUNT; id++) {
		if (timelines ? id != CLK_TSC && timeline_clock_parse(clock_name(id), &parsed) == 0
			      : id != CLK_REALTIME)
			printf("|%s", clock_name(id));
	}
}

static void print_value(const struct flag *flag)
{
	putchar('\t');
	if (flag->value && streq(flag->value, "CLOCK"))
		print_clocks(flag->name && streq(flag->name, "timeline"));
	else if (flag->value)
		fputs(flag->value, stdout);
	putchar('\n');
}

static void print_flag(const struct flag *flag, size_t offset, void *context)
{
	if (flag->letter && !flag->refusal) {
		printf("-%c", flag->letter);
		print_value(flag);
	}
	if (flag->name && !flag->refusal) {
		printf("--%s", flag->name);
		print_value(flag);
	}
}

static void print_verb_names(void)
{
	for (const struct verb *const *verb = all_verbs(); *verb && (*verb)->topic != TOPIC_HIDDEN;
	     verb++)
		puts((*verb)->name);
}

static int describe_verb(const char *name, bool as_page)
{
	const struct verb *verb = find_verb(name);

	if (!verb)
		return error_code();
	if (as_page) {
		print_verb_page(verb);
		return 0;
	}
	for_each_flag(verb, print_flag, NULL);
	if (verb->takes_command)
		puts("--\tCOMMAND");
	return 0;
}

static int run_describe(const struct verb *verb, int argc, char **argv)
{
	bool as_page = false;
	int first = parse_flags(verb, argc, argv, &as_page);

	TRY(first);
	if (argc - first > 1)
		return fail(EINVAL, "describe takes one verb");
	if (first < argc)
		return describe_verb(argv[first], as_page);
	if (as_page)
		print_main_page();
	else
		print_verb_names();
	return 0;
}

VERB(describe) = {
	.name = "describe",
	.topic = TOPIC_HIDDEN,
	.summary = "list the verbs, or a verb's flags, for a program to read",
	.operands = "[VERB]",
	.description =
		"Prints each verb on a line, or each flag of one verb with a tab and the name of its value. A choice of values has | between them. A verb that runs a command ends with the line '--', a tab and COMMAND.",
	.example = "ticktrace describe record\nticktrace describe --man record | man -l -",
	.groups = { { flags } },
	.run = run_describe,
};
