// SPDX-License-Identifier: LGPL-2.1-or-later
/* A clock sampler, and the file to which its samples go. */
#pragma once

#include "setup/setup_sampler.h"

/* What `start` measured, for the `extract` that follows. */
#define START_CLOCKS_PATH kernel_path("", "%s/start-clocks", state_directory().text).text

struct clock_log {
	struct sampler *sampler;
	int fd;
	struct sample_store store;
};

/* It owns @fd from now on, even if it fails. */
MUST_CHECK int clock_log_open(struct clock_log *log, struct journal *journal,
			      const struct clock_request *request, int fd);

/* Appends a round to the file, which other processes may be appending to as well. */
MUST_CHECK int clock_log_round(struct clock_log *log, enum sampler_round round);

/* For the many samples that another thread takes with ->sampler. They are thinned as they come. */
MUST_CHECK int clock_log_write(struct clock_log *log, struct span samples);

/* Before the journal is undone. Safe on a zeroed structure. */
void clock_log_close(struct clock_log *log);

#define AUTO_CLOCK_LOG CLEANUP(clock_log_close) struct clock_log
