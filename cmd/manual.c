// SPDX-License-Identifier: LGPL-2.1-or-later
#include "manual.h"

#include <ticktrace/ticktrace.h>

/* @blank_line is the request that stands for an empty line. */
static void print_roff(const char *text, const char *blank_line)
{
	for (const char *at = text; *at; at++) {
		bool starts_line = at == text || at[-1] == '\n';

		if (starts_line && *at == '\n')
			fputs(blank_line, stdout);
		if (starts_line && *at == '.')
			fputs("\\&", stdout);
		if (*at == '\\')
			fputs("\\e", stdout);
		else if (*at == '\'')
			fputs("\\(aq", stdout);
		else if (*at == '-')
			fputs("\\-", stdout);
		else
			putchar(*at);
	}
}

static void print_text(const char *before, const char *text, const char *after)
{
	fputs(before, stdout);
	print_roff(text, "");
	fputs(after, stdout);
}

static void print_title(const char *verb, const char *summary)
{
	const char *dash = *verb ? "\\-" : "";

	printf(".TH \"ticktrace%s%s\" 1 \"\" \"ticktrace %s\" \"ticktrace manual\"\n.nh\n.ad l\n",
	       dash, verb, tt_version());
	printf(".SH NAME\nticktrace%s", dash);
	print_text("", verb, " \\- ");
	print_text("", summary, "\n");
}

static void print_flag(const struct flag *flag, size_t offset, void *context)
{
	if (flag->refusal)
		return;
	fputs(".TP\n", stdout);
	if (flag->letter)
		printf("\\fB\\-%c\\fR%s", flag->letter, flag->name ? ", " : "");
	if (flag->name)
		print_text("\\fB\\-\\-", flag->name, "\\fR");
	if (flag->value && flag->value[0] == '[')
		print_text(flag->name ? "\\fI[=" : "\\fI[", flag->value + 1, "\\fR");
	else if (flag->value)
		print_text(" \\fI", flag->value, "\\fR");
	print_text("\n", flag->help, "\n");
}

void print_verb_page(const struct verb *verb)
{
	print_title(verb->name, verb->summary);
	print_text(".SH SYNOPSIS\n\\fBticktrace ", verb->name, "\\fR [\\fIFLAGS\\fR]");
	if (verb->operands)
		print_text(" \\fI", verb->operands, "\\fR");
	fputs("\n.SH DESCRIPTION\n", stdout);
	print_roff(verb->description ? verb->description : verb->summary, ".PP");
	fputs("\n.SH OPTIONS\n", stdout);
	for_each_flag(verb, print_flag, NULL);
	if (verb->example)
		print_text(".SH EXAMPLES\n.EX\n", verb->example, "\n.EE\n");
	fputs(".SH SEE ALSO\n.BR ticktrace (1)\n", stdout);
}

void print_main_page(void)
{
	enum verb_topic topic = TOPIC_HIDDEN;

	print_title("", "record and read ftrace traces, with a clock for each instance");
	fputs(".SH SYNOPSIS\n\\fBticktrace\\fR \\fIVERB\\fR [\\fIFLAGS\\fR] [\\fIOPERANDS\\fR]\n",
	      stdout);
	print_text(
		".SH DESCRIPTION\n",
		"ticktrace takes trace-cmd's commands and reads and writes its trace.dat files. Each tracefs instance may run on a clock of its own: the clocks are measured while recording, and every reading verb shows one timeline with a stated error bound.",
		"\n.SH VERBS\n");
	for (const struct verb *const *verb = all_verbs(); *verb && (*verb)->topic != TOPIC_HIDDEN;
	     verb++) {
		if ((*verb)->topic != topic)
			print_text(".SS ", topic_heading(topic = (*verb)->topic), "\n");
		print_text(".TP\n\\fBticktrace\\-", (*verb)->name, "\\fR(1)\n");
		print_text("", (*verb)->summary, "\n");
	}
	print_text(
		".SH EXAMPLES\n.EX\n",
		"ticktrace record -C x86-tsc -e irq -B foo -C local -e sched sleep 1\nticktrace report",
		"\n.EE\n");
}
