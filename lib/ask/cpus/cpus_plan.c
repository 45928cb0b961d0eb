// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ask/cpus/cpus_plan.h"

int cpus_plan(struct question_plan *question)
{
	question->plan->trace_recorder = true; /* it takes CPU time like any other task */
	TRY(question_plan_add_event(question, "sched:sched_switch", NULL));
	TRY(question_plan_add_event(question, "?power:cpu_idle", NULL));
	if (question->may_be_host)
		TRY(question_plan_add_wakeups(question));
	return question_plan_add_interrupts(question);
}
