// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analyze/tasks.h"
#include "unit.h"

static const struct waker by_interrupt = { .kind = WAKER_HARDIRQ };

TEST(letters_give_the_state)
{
	CHECK_EQUAL(task_state_from_letters("R+"), TASK_RUNNABLE);
	CHECK_EQUAL(task_state_from_letters("S"), TASK_SLEEPING);
	CHECK_EQUAL(task_state_from_letters("I"), TASK_SLEEPING);
	CHECK_EQUAL(task_state_from_letters("D|K"), TASK_BLOCKED);
	CHECK_EQUAL(task_state_from_letters("D|N"), TASK_SLEEPING);
	CHECK_EQUAL(task_state_from_letters("Z"), TASK_DEAD);
	CHECK_EQUAL(task_state_from_letters("x"), TASK_DEAD);
}

TEST(each_stretch_lands_in_its_state)
{
	struct tasks tasks = {};
	struct task *task = tasks_get(&tasks, 7);

	MUST_SUCCEED(tasks_wake(&tasks, task, by_interrupt, 100));
	MUST_SUCCEED(tasks_switch_in(&tasks, task, 0, 101));
	MUST_SUCCEED(tasks_wake(&tasks, task, by_interrupt, 105)); /* it is running: no change */
	MUST_SUCCEED(tasks_switch_out(&tasks, task, TASK_BLOCKED, 111));
	MUST_SUCCEED(tasks_wake(&tasks, task, by_interrupt, 211));
	MUST_SUCCEED(tasks_switch_in(&tasks, task, 1, 213));
	MUST_SUCCEED(tasks_switch_out(&tasks, task, TASK_SLEEPING, 233));
	MUST_SUCCEED(tasks_finish(&tasks, 1233));
	CHECK_EQUAL(task->time[TASK_RUNNABLE], 3);
	CHECK_EQUAL(task->time[TASK_RUNNING], 30);
	CHECK_EQUAL(task->time[TASK_BLOCKED], 100);
	CHECK_EQUAL(task->time[TASK_SLEEPING], 1000);
	CHECK_EQUAL(task->missed_switches, 0);
	tasks_free(&tasks);
}

TEST(the_states_add_up_whatever_events_are_missing)
{
	for (uint64_t run = 0; run < 100; run++) {
		struct tasks tasks = {};
		struct task *task = tasks_get(&tasks, 1);
		uint64_t seed = run, now = 1000;

		MUST_SUCCEED(tasks_switch_in(&tasks, task, 0, now));
		for (int step = 0; step < 50; step++) {
			uint64_t fact = random_below(&seed, 5);

			now += random_below(&seed, 100);
			MUST_SUCCEED(fact == 0	 ? tasks_switch_in(&tasks, task, 0, now)
				     : fact == 4 ? tasks_wake(&tasks, task, by_interrupt, now)
						 : tasks_switch_out(&tasks, task, fact, now));
		}
		MUST_SUCCEED(tasks_finish(&tasks, now));
		CHECK_EQUAL(task_lifetime(task), now - 1000);
		tasks_free(&tasks);
	}
}

TEST(children_are_followed_but_a_reused_pid_is_not)
{
	struct tasks tasks = {};

	MUST_SUCCEED(tasks_follow(&tasks, 10));
	struct task *child = tasks_fork(&tasks, 10, 11, 1);

	MUST(tasks_follows_pid(&tasks, 11) && !tasks_follows_pid(&tasks, 12));
	MUST_SUCCEED(tasks_switch_out(&tasks, child, TASK_DEAD, 2));
	MUST(tasks_fork(&tasks, 1, 11, 3) != child);
	MUST(!tasks_follows_pid(&tasks, 11));
	tasks_free(&tasks);
}

TEST(a_thread_that_calls_exec_lives_on_under_the_leaders_pid)
{
	struct tasks tasks = {};
	struct task *thread = tasks_get(&tasks, 21);

	MUST_SUCCEED(tasks_switch_out(&tasks, tasks_get(&tasks, 20), TASK_DEAD, 1));
	MUST_SUCCEED(tasks_switch_in(&tasks, thread, 0, 2));
	MUST_SUCCEED(tasks_change_pid(&tasks, 21, 20, 3));
	MUST(tasks_get(&tasks, 20) == thread && !tasks_find(&tasks, 21));
	tasks_free(&tasks);
}
