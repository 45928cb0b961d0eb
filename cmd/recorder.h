// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the verbs that record have in common: their flags, signals, the status line and the end. */
#pragma once

#include "capture/recording.h"
#include "verb.h"

/* Starts as zeroes. The flag groups below all fill this one structure. */
struct recorder {
	struct plan plan;
	struct recording_result result;
	int64_t duration_ns; /* stop after this long; 0 for no limit */
	bool quiet, dry_run, exit_status, daemonize, to_stderr;
	bool scratch_output; /* the file is only a step on the way, so it is not announced */
	/* While flags are read: */
	const char *instance; /* the last -B; NULL for the top level */
	bool negated;	      /* after -v */
};

/* What to trace: -e, -f, -R, -v, -p, -B, -C, -b, -M, -l, -g, -n, -O, -F, -P, -c and the like. */
extern const struct flag recorder_setup_flags[];
/* How to run: --user, -q, --stderr, --dry-run. */
extern const struct flag recorder_run_flags[];
/* How to drain: -s, -r, -m, --poll, --temp, --sync-interval, --no-filter, -k, --exit-status. */
extern const struct flag recorder_drain_flags[];
/* What file to make: -o, -a, --date, --file-version, --compression, --proc-map, --ts-offset. */
extern const struct flag recorder_file_flags[];

/*
 * Runs ->plan until its command ends, the time is up or a signal comes, and writes the file.
 * Returns the exit status that the verb should have, or a failure. There is a file to read if
 * ->result.path is not empty.
 */
int recorder_run(struct recorder *recorder);

void recorder_free(struct recorder *recorder);

#define AUTO_RECORDER CLEANUP(recorder_free) struct recorder
