// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads the timekeeper's updates from a scratch instance on mono_raw, with TIMEKEEPER_PROBE on. */
#pragma once

#include "clock/timekeeper.h"

struct timekeeper_reader;

/* Adds the first updates to @history. Fails unless they come, and look as they should. */
struct timekeeper_reader *timekeeper_reader_open(const char *directory, int cpu_count,
						 struct rate_history *history);
void timekeeper_reader_close(struct timekeeper_reader *reader);

/* Adds every update that began before this call, or else tells @history that some are lost. */
void timekeeper_reader_collect(struct timekeeper_reader *reader, struct rate_history *history);
