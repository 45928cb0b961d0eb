// SPDX-License-Identifier: LGPL-2.1-or-later
#include "status_line.h"

#include <stdio.h>

#include "base/human.h"
#include "base/log.h"

/* The cursor goes back to the margin, so that whatever else is printed starts there. */
#define LINE(format) "\r\033[K" format "\r"

static bool is_drawn;

bool status_line_is_possible(void)
{
	return log_get_level() >= LOG_WARNING && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	       !streq(getenv("TERM") ?: "", "dumb");
}

void status_line_show(const struct recording_status *status)
{
	static struct recording_status last;
	int64_t seconds = status->elapsed_ns / NS_PER_SEC;
	double rate = (double)(status->bytes - last.bytes) * NS_PER_SEC /
		      (double)MAX(status->elapsed_ns - last.elapsed_ns, 1);

	fprintf(stderr, LINE("recording %" PRId64 ":%02d  %s  %s/s  %" PRIu64 " lost "),
		seconds / 60, (int)(seconds % 60), human_size(status->bytes).text,
		human_size((uint64_t)rate).text, status->lost);
	last = *status;
	is_drawn = true;
}

static void show_progress(const struct progress_state *state, void *context)
{
	static int shown = -1;
	uint64_t total = state ? state->total_bytes : 0;
	int percent = total ? (int)(state->bytes * 100 / total) : 100;

	if (percent == 100) {
		status_line_erase();
	} else if (percent != shown) {
		fprintf(stderr, LINE("writing %s  %d%% "), human_size(total).text, percent);
		is_drawn = true;
	}
	shown = percent;
}

const struct progress status_line_progress = { .report = show_progress };

void status_line_erase(void)
{
	if (is_drawn)
		fputs(LINE(""), stderr);
	is_drawn = false;
}
