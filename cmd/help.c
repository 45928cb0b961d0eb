// SPDX-License-Identifier: LGPL-2.1-or-later
/* --help, from the verbs' tables. */
#include "verb.h"

#define TRACE_CMD_VERSION "3.4.0"
#define HELP_WIDTH 80
#define FLAG_COLUMN 26

/* Prints the words of @text from @column on, folded at HELP_WIDTH with @indent. */
static void print_folded(FILE *to, const char *text, int column, int indent)
{
	while (*text) {
		int length = (int)strcspn(text, " \n");

		if (column > indent && column + 1 + length > HELP_WIDTH)
			column = fprintf(to, "\n%*s", indent, "") - 1;
		column += fprintf(to, "%s%.*s", column > indent ? " " : "", length, text);
		text += length;
		if (*text == '\n' && text[1])
			column = fprintf(to, "\n%*s", indent, "") - 1;
		text += *text != 0;
	}
	fputc('\n', to);
}

static void print_flag(const struct flag *flag, size_t offset, void *context)
{
	FILE *to = context;

	if (flag->refusal)
		return;
	int column = flag->letter ? fprintf(to, "  -%c", flag->letter) : fprintf(to, "    ");

	if (flag->name)
		column += fprintf(to, "%s--%s", flag->letter ? ", " : "  ", flag->name);
	if (flag->value && flag->value[0] == '[')
		column += fprintf(to, "[%s%s", flag->name ? "=" : "", flag->value + 1);
	else if (flag->value)
		column += fprintf(to, " %s", flag->value);
	if (column > FLAG_COLUMN - 2)
		column = fprintf(to, "\n") - 1;
	fprintf(to, "%*s", FLAG_COLUMN - column, "");
	print_folded(to, flag->help, FLAG_COLUMN, FLAG_COLUMN);
}

void print_verb_help(const struct verb *verb, FILE *to)
{
	fprintf(to, "usage: ticktrace %s [FLAGS]%s%s\n\n", verb->name, verb->operands ? " " : "",
		verb->operands ? verb->operands : "");
	print_folded(to, verb->description ? verb->description : verb->summary, 0, 0);
	fputs("\nFlags:\n", to);
	for_each_flag(verb, print_flag, to);
	if (!verb->example)
		return;
	fputs("\nExample:\n", to);
	for (const char *line = verb->example; *line;) {
		int length = (int)strcspn(line, "\n");

		fprintf(to, "  %.*s\n", length, line);
		line += length + (line[length] != 0);
	}
}

const char *topic_heading(enum verb_topic topic)
{
	static const char *const headings[] = {
		[TOPIC_RECORD] = "Record a trace",
		[TOPIC_READ] = "Read a trace",
		[TOPIC_ANALYZE] = "Answer a timing question",
		[TOPIC_CONTROL] = "Inspect and control the kernel's tracer",
	};

	return headings[topic];
}

/* Programs take the version and the verbs from this layout. */
static void print_as_trace_cmd(FILE *to)
{
	fputs("\ntrace-cmd version " TRACE_CMD_VERSION " (ticktrace " TICKTRACE_VERSION
	      ")\n\nusage:\n  trace-cmd [COMMAND] ...\n\n  commands:\n",
	      to);
	for (const struct verb *const *verb = all_verbs(); *verb && (*verb)->topic != TOPIC_HIDDEN;
	     verb++)
		fprintf(to, "     %s - %s\n", (*verb)->name, (*verb)->summary);
	fputc('\n', to);
}

void print_overview(FILE *to)
{
	enum verb_topic topic = TOPIC_HIDDEN;

	if (runs_as_trace_cmd())
		return print_as_trace_cmd(to);
	fputs("usage: ticktrace VERB [FLAGS] [OPERANDS]\n", to);
	for (const struct verb *const *verb = all_verbs(); *verb && (*verb)->topic != TOPIC_HIDDEN;
	     verb++) {
		if ((*verb)->topic != topic)
			fprintf(to, "\n%s:\n", topic_heading(topic = (*verb)->topic));
		fprintf(to, "  %-14s%s\n", (*verb)->name, (*verb)->summary);
	}
	fputs("\n'ticktrace VERB --help' shows a verb's flags and an example.\n", to);
}
