// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/clock_log.h"

#include <stdio.h>

#include "base/io.h"

#define SCRATCH_SIZE_KB "16"
#define ID_LENGTH 8

unsigned clock_bit_of(const char *name)
{
	enum clock_id id = clock_find(name);

	return id == CLK_UNKNOWN ? 0 : CLOCK_BIT(id);
}

/* Named after the journal, so that `recover` finds the same ones. */
static struct kernel_label scratch_name(const struct journal *journal, enum clock_id clock)
{
	const char *id = journal_name(journal);
	struct kernel_label name;

	snprintf(name.text, sizeof(name.text), "ticktrace-%s-%s", clock_name(clock),
		 id[0] ? id + strlen(id) - ID_LENGTH : "ID");
	return name;
}

/* A new instance inherits the top level's options, whatever someone has made of them. */
static int prepare_scratch(struct journal *journal, enum clock_id clock)
{
	static const char *const settings[][2] = {
		{ "buffer_size_kb", SCRATCH_SIZE_KB },
		{ "options/markers", "1" },
		{ "options/overwrite", "1" },
		{ "options/stacktrace", "0" },
		{ "tracing_on", "1" },
	};
	struct kernel_label name = scratch_name(journal, clock);

	TRY(journal_need_instance(journal, name.text));
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (kernel_has("", settings[i][0]))
			TRY(journal_write(journal, name.text, settings[i][0], settings[i][1]));
	}
	return journal_write(journal, name.text, "trace_clock", clock_name(clock));
}

int clock_log_prepare(struct journal *journal, unsigned clocks)
{
	unsigned marked = sampler_marker_clocks(clocks);
	int result = 0;

	journal_set_temporary(journal, true);
	for (enum clock_id clock = 0; clock < CLK_COUNT && result == 0; clock++) {
		if (marked & CLOCK_BIT(clock))
			result = prepare_scratch(journal, clock);
	}
	journal_set_temporary(journal, false);
	return result;
}

static struct sampler *open_sampler(struct journal *journal, unsigned clocks)
{
	const char *directories[CLK_COUNT] = {};
	AUTO_NAMES paths = {};

	if (clock_log_prepare(journal, clocks) < 0)
		return NULL;
	for (enum clock_id clock = 0; clock < CLK_COUNT; clock++) {
		struct kernel_label name = scratch_name(journal, clock);

		if (!journal_created(journal, name.text))
			continue;
		if (names_add(&paths, kernel_path("", "instances/%s", name.text).text) < 0)
			return NULL;
		directories[clock] = *array_last(&paths.all);
	}
	return sampler_open(clocks, directories);
}

int clock_log_open(struct clock_log *log, struct journal *journal, unsigned clocks, int fd)
{
	*log = (struct clock_log){ open_sampler(journal, clocks), fd };
	if (log->sampler)
		return 0;
	close_variable(&fd);
	return fail_within("cannot measure the clocks");
}

int clock_log_round(struct clock_log *log, enum sampler_round round)
{
	AUTO_BUFFER samples = {};

	TRY(sampler_round(log->sampler, round, &samples));
	return clock_log_write(log, buffer_span(&samples));
}

int clock_log_write(struct clock_log *log, struct span samples)
{
	off_t size = lseek(log->fd, 0, SEEK_END);

	if (write_all(log->fd, samples.data, samples.size, "the clock samples") == 0)
		return 0;
	/* Half an entry would spoil those that follow. */
	if (ftruncate(log->fd, size))
		return fail_errno("cannot write the clock samples");
	return error_code();
}

void clock_log_close(struct clock_log *log)
{
	if (!log->sampler)
		return;
	sampler_close(log->sampler);
	close_variable(&log->fd);
	*log = (struct clock_log){};
}
