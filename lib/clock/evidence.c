// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/evidence.h"

#include <sys/timerfd.h>

#include "clock/sample_log.h"

static void note_setting(struct evidence *evidence, uint8_t how)
{
	static const enum clock_id wall_clocks[] = { CLK_TAI, CLK_REALTIME };

	for (size_t i = 0; i < ARRAY_SIZE(wall_clocks); i++) {
		uint8_t *unreported = &evidence->unreported[wall_clocks[i]];

		*unreported = *unreported ? SET_UNCOUNTED : how;
	}
}

void evidence_open(struct evidence *evidence)
{
	const struct itimerspec never = { .it_value.tv_sec = sizeof(time_t) > 4
								     ? INT64_MAX / NS_PER_SEC
								     : INT32_MAX };

	*evidence = (struct evidence){ .set_alarm = timerfd_create(CLOCK_REALTIME,
								   TFD_NONBLOCK | TFD_CLOEXEC) };
	if (timerfd_settime(evidence->set_alarm, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET,
			    &never, NULL)) {
		close_variable(&evidence->set_alarm);
		evidence->set_alarm = -1;
	}
	/* The samples before ours, if there are any, are another process's. */
	note_setting(evidence, SET_UNCOUNTED);
}

void evidence_close(struct evidence *evidence)
{
	close_variable(&evidence->set_alarm);
	timekeeper_reader_close(evidence->reader);
	rate_history_free(&evidence->history);
}

int evidence_watch_rate(struct evidence *evidence, const char *directory, int cpu_count,
			uint32_t resolution_ns)
{
	evidence->history.resolution_ns = resolution_ns;
	evidence->reader = timekeeper_reader_open(directory, cpu_count, &evidence->history);
	return evidence->reader ? 0 : error_code();
}

void evidence_gather(struct evidence *evidence)
{
	uint64_t expiries;
	bool was_set =
		read(evidence->set_alarm, &expiries, sizeof(expiries)) >= 0 || errno != EAGAIN;

	if (evidence->reader)
		timekeeper_reader_collect(evidence->reader, &evidence->history);
	/* Each setting of the clock is an update by a task. */
	if (was_set)
		note_setting(evidence,
			     evidence->reader && rate_history_calls(&evidence->history) == 1
				     ? SET_ONCE
				     : SET_UNCOUNTED);
}

struct destination {
	struct buffer *log;
	const struct clock_traits *traits;
	uint32_t cpu;
};

static void log_sample(const struct clock_sample *sample, void *context)
{
	const struct destination *to = context;

	sample_log_add(to->log, to->traits, to->cpu, sample);
}

void evidence_log(struct evidence *evidence, struct buffer *log, const struct clock_traits *traits,
		  uint32_t cpu, struct clock_sample sample)
{
	struct destination to = { .log = log, .traits = traits, .cpu = cpu };

	sample.evidence = evidence->unreported[traits->clock];
	evidence->unreported[traits->clock] = 0;
	if (traits->clock == CLK_MONO && evidence->reader)
		rate_history_explain(&evidence->history, sample, log_sample, &to);
	else
		log_sample(&sample, &to);
}
