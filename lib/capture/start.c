// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/start.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/saved_error.h"
#include "capture/clock_log.h"
#include "capture/command.h"
#include "capture/starvation.h"
#include "tracefs/setting.h"

/* The file serves every instance that was started in this boot, until it has grown to this. */
#define START_CLOCKS_LIMIT (4 << 20)

static int save_clock_samples(struct journal *journal, const struct clock_request *request)
{
	AUTO_CLOCK_LOG log = {};
	struct stat status;
	bool is_full = stat(START_CLOCKS_PATH, &status) == 0 && status.st_size > START_CLOCKS_LIMIT;
	int fd = open(START_CLOCKS_PATH,
		      O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (is_full ? O_TRUNC : 0), 0600);

	if (fd < 0)
		return fail_errno("cannot create %s", START_CLOCKS_PATH);
	TRY(clock_log_open(&log, journal, request, fd));
	return clock_log_round(&log, ROUND_EVERY_CPU);
}

static bool sets_a_clock(const struct setup *setup)
{
	array_for_each(instance, &setup->instances) {
		if (instance->clock)
			return true;
	}
	return false;
}

static int apply(const struct setup *setup, struct journal *journal, struct command *command)
{
	CLEANUP(kernel_pids_free) struct kernel_pids pids = setup_kernel_pids(setup, journal);

	if (command)
		TRY(command_spawn(command, -1, false));
	TRY(setup_apply(setup, &pids, command_pid(command)));
	struct clock_request request = { .clocks = setup_clocks(setup, true),
					 .housekeeping = setup->plan->housekeeping };

	if (setup->mode == SETUP_START || sets_a_clock(setup))
		TRY(save_clock_samples(journal, &request));
	placement_forget_other_cpus();
	return setup->mode == SETUP_START ? setup_switch_on(setup, journal) : 0;
}

/* Keeps the changes unless @outcome is a failure, which it passes on. */
static int settle(struct journal *journal, int outcome)
{
	struct saved_error failure = {};

	error_keep_first(&failure, outcome);
	int undone = journal_undo(journal, failure.code ? UNDO_ALL : UNDO_TEMPORARY, "");

	if (undone < 0 && failure.code)
		log_error("%s", error_message());
	error_keep_first(&failure, undone);
	journal_close(journal, undone == 0);
	return error_restore(&failure);
}

int start_sample_clocks(const struct names *instances)
{
	struct clock_request request = {};

	if (access(START_CLOCKS_PATH, F_OK))
		return 0;
	array_for_each(name, &instances->all) {
		AUTO_FREE char *clock = setting_read(*name, "trace_clock");

		request.clocks |= clock ? clock_bit_of(clock) : 0;
	}
	struct journal *journal = journal_create();

	return journal ? settle(journal, save_clock_samples(journal, &request)) : error_code();
}

static int run_command(const struct plan *plan, struct command *command, int stop_fd,
		       struct recording_result *result)
{
	struct pollfd waits[] = { { .fd = stop_fd, .events = POLLIN },
				  { .fd = command_fd(command), .events = POLLIN } };

	result->command_failed_to_start = command_release(command) < 0;
	if (result->command_failed_to_start)
		return error_code();
	if (plan->detach_command)
		return 0;
	TEMP_FAILURE_RETRY(poll(waits, ARRAY_SIZE(waits), -1));
	result->command_status = command_status(command);
	return command_check(command);
}

int start_plan(const struct plan *plan, enum setup_mode mode, int stop_fd,
	       struct recording_result *result)
{
	struct command *command = NULL;
	struct placement placement;
	AUTO_SETUP setup = {};

	*result = (struct recording_result){ .command_status = -1 };
	TRY(placement_enter(&placement, plan->housekeeping));
	TRY(setup_check(&setup, plan, mode));
	AUTO_STARVATION_WATCH *starvation = starvation_watch_open();

	if (!starvation)
		return error_code();
	if (plan->command &&
	    !(command = command_prepare(plan, &placement, &result->command_failed_to_start)))
		return error_code();
	/*
	 * The journal is gone before the command runs, which may itself stop or extract the trace.
	 */
	struct journal *journal = journal_create();
	int outcome = journal ? settle(journal, apply(&setup, journal, command)) : error_code();

	starvation_watch_pause(starvation, true);
	if (outcome == 0 && command)
		outcome = run_command(plan, command, stop_fd, result);
	command_close(command, outcome == 0 && (plan->detach_command ||
						command_ran_its_course(result->command_status)));
	return outcome;
}
