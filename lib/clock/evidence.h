// SPDX-License-Identifier: LGPL-2.1-or-later
/* What happened to the kernel's clocks between two samples, as far as the kernel lets us know. */
#pragma once

#include "base/buffer.h"
#include "clock/timekeeper_reader.h"

struct evidence {
	int set_alarm; /* a timer that is cancelled whenever the wall clock is set */
	struct timekeeper_reader *reader;
	struct rate_history history;
	uint8_t unreported[CLK_COUNT]; /* what the next sample of each clock has to carry */
};

void evidence_open(struct evidence *evidence);
void evidence_close(struct evidence *evidence);

/* From now on the timekeeper's updates are read from @directory: see timekeeper_reader.h. */
MUST_CHECK int evidence_watch_rate(struct evidence *evidence, const char *directory, int cpu_count,
				   uint32_t resolution_ns);

/* Call it once samples have been taken, and then evidence_log() for each. */
void evidence_gather(struct evidence *evidence);

/* Logs a sample with what is known of the time before it. mono's may bring others along. */
void evidence_log(struct evidence *evidence, struct buffer *log, const struct clock_traits *traits,
		  uint32_t cpu, struct clock_sample sample);
