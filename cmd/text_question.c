// SPDX-License-Identifier: LGPL-2.1-or-later
#include "text_question.h"

#include "answer.h"

static int answer(struct text_question *question, int operand_count, char **operands,
		  int (*count)(struct text_question *question))
{
	struct scan *scan = selection_open(&question->selection, operand_count, operands);

	TRY(scan ? pass_init(&question->pass, scan) : error_code());
	TRY(count(question));
	TRY(print_answer(&question->out));
	pass_log_notes(&question->pass);
	return timeline_check(question->pass.scan->timeline);
}

int text_question_run(struct text_question *question, const struct verb *verb, int argc,
		      char **argv, int (*count)(struct text_question *question))
{
	int first = parse_flags(verb, argc, argv, question);
	int status = first < 0 ? first : answer(question, argc - first, argv + first, count);
	struct scan *scan = question->pass.scan;

	buffer_free(&question->out);
	pass_free(&question->pass);
	scan_close(scan);
	selection_free(&question->selection);
	return status;
}
