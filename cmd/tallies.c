// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tallies.h"

#include "answer.h"

static int answer(struct tallies *tallies, int operand_count, char **operands,
		  int (*count)(struct tallies *tallies))
{
	tallies->analysis.scan = selection_open(&tallies->selection, operand_count, operands);
	if (!tallies->analysis.scan)
		return error_code();
	TRY(count(tallies));
	TRY(print_answer(&tallies->out));
	analysis_log_notes(&tallies->analysis);
	return timeline_check(tallies->analysis.scan->timeline);
}

int tallies_run(struct tallies *tallies, const struct verb *verb, int argc, char **argv,
		int (*count)(struct tallies *tallies))
{
	int first = parse_flags(verb, argc, argv, tallies);
	int status = first < 0 ? first : answer(tallies, argc - first, argv + first, count);
	struct scan *scan = tallies->analysis.scan;

	buffer_free(&tallies->out);
	analysis_free(&tallies->analysis);
	scan_close(scan);
	selection_free(&tallies->selection);
	return status;
}
