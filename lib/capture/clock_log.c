// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/clock_log.h"

#include "base/io.h"

int clock_log_open(struct clock_log *log, struct journal *journal,
		   const struct clock_request *request, int fd)
{
	*log = (struct clock_log){ .sampler = setup_sampler_open(journal, request), .fd = fd };
	if (log->sampler)
		return 0;
	close_variable(&fd);
	return fail_within("cannot measure the clocks");
}

int clock_log_round(struct clock_log *log, enum sampler_round round)
{
	AUTO_BUFFER samples = {};

	TRY(sampler_round(log->sampler, round, &samples));
	off_t size = lseek(log->fd, 0, SEEK_END);

	if (write_all(log->fd, samples.data, samples.size, "the clock samples") == 0)
		return 0;
	/* Half an entry would spoil those that follow. */
	if (ftruncate(log->fd, size))
		return fail_errno("cannot write the clock samples");
	return error_code();
}

int clock_log_write(struct clock_log *log, struct span samples)
{
	return sample_store_add(&log->store, log->fd, samples);
}

void clock_log_close(struct clock_log *log)
{
	if (!log->sampler)
		return;
	sampler_close(log->sampler);
	sample_store_free(&log->store);
	close_variable(&log->fd);
	*log = (struct clock_log){};
}
