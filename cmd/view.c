// SPDX-License-Identifier: LGPL-2.1-or-later
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "convert/viewable.h"
#include "file/companions.h"
#include "progress.h"
#include "verb.h"

#define VIEWER "kernelshark"

struct view_settings {
	const char *input, *clock;
};

static const struct flag flags[] = {
	{ 'i', NULL, "FILE", "the trace to show (default trace.dat); it may be the operand instead",
	  SETS_TEXT(struct view_settings, input) },
	{ 0, "timeline", "CLOCK",
	  "show times on this clock (default: mono if the clocks are mixed)",
	  SETS_TEXT(struct view_settings, clock) },
	{}
};

/* These are global for the sake of the signal handler. */
static struct names copies;
static volatile pid_t viewer;

static void remove_copies(void)
{
	array_for_each(copy, &copies.all)
		unlink(*copy);
}

static void end_by_signal(int number)
{
	remove_copies();
	if (viewer > 0)
		kill(viewer, number);
	signal(number, SIG_DFL);
	raise(number);
}

static void catch_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (signal(numbers[i], end_by_signal) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
	}
}

static int run_viewer(const struct names *paths)
{
	AUTO_FREE char **arguments = allocate(2 * paths->all.count + 2, sizeof(*arguments));
	pid_t child;
	int status;

	if (!arguments)
		return -ENOMEM;
	arguments[0] = VIEWER;
	for (size_t i = 0; i < paths->all.count; i++) {
		arguments[2 * i + 1] = i ? "-a" : "-i";
		arguments[2 * i + 2] = paths->all.items[i];
	}
	errno = posix_spawnp(&child, VIEWER, NULL, NULL, arguments, environ);
	if (errno == ENOENT)
		return fail(ENOENT, VIEWER " is not in PATH; install the kernelshark package");
	if (errno)
		return fail_errno("cannot run " VIEWER);
	viewer = child;
	if (waitpid(child, &status, 0) < 0)
		return fail_errno("cannot wait for " VIEWER);
	viewer = 0;
	if (WIFSIGNALED(status))
		return fail(ECHILD, VIEWER " ended: %s", strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status);
}

static int run_view(const struct verb *verb, int argc, char **argv)
{
	struct view_settings settings = {};
	int first = parse_flags(verb, argc, argv, &settings);

	TRY(first);
	if (argc - first + !!settings.input > 1)
		return fail(EINVAL, "view shows one file");
	if (!settings.input)
		settings.input = first < argc ? argv[first] : "trace.dat";
	catch_signals();
	int result = viewable_copy(settings.input, settings.clock, &rewrite_progress, &copies);
	AUTO_NAMES originals = {};

	if (result >= 0 && !copies.all.count)
		result = companions_list(settings.input, &originals);
	if (result >= 0)
		result = run_viewer(copies.all.count ? &copies : &originals);
	remove_copies();
	names_free(&copies);
	return result;
}

VERB(view) = {
	.name = "view",
	.topic = TOPIC_READ,
	.summary = "open a trace in KernelShark, on one true timeline",
	.operands = "[FILE]",
	.description =
		"Runs KernelShark on a trace. KernelShark knows only one clock, so if the instances are on several it is given a private copy on one timeline, in $TMPDIR or /tmp. The copy is removed when KernelShark ends.",
	.example = "ticktrace view trace.dat",
	.groups = { { flags } },
	.run = run_view,
};
