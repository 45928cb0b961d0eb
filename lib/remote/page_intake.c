// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/page_intake.h"

#include <inttypes.h>
#include <poll.h>

#include <linux/sock_diag.h>

#include "base/log.h"
#include "base/monotonic.h"
#include "remote/sockets.h"

#define READ_SIZE (128 << 10)
/* Where nothing marks the end, the pages have all come once none has for this long. */
#define QUIET_MS 200

/* Returns 0 at the end of the file. */
static int take_pages(struct page_intake *intake, uint32_t cpu, uint8_t *room)
{
	struct endpoint from = {};
	int fd = intake->fds.all.items[cpu];
	ssize_t got = intake->datagram_size
			      ? recvfrom(fd, room, READ_SIZE, 0, (struct sockaddr *)&from.storage,
					 &(socklen_t){ sizeof(from.storage) })
			      : read(fd, room, READ_SIZE);

	if (got < 0)
		return errno == EAGAIN || errno == EINTR ? 1
							 : fail_errno("its pages stopped coming");
	if (intake->datagram_size) {
		struct endpoint sender = socket_far_end(intake->control->in);

		if (!endpoint_has_host(&from, &sender) && sender.storage.ss_family)
			return 1;
		if ((size_t)got != intake->datagram_size) {
			intake->refused++;
			return 1;
		}
	}
	if (got)
		TRY(companion_add_pages(intake->companion, 0, cpu, (struct span){ room, got }));
	return got > 0;
}

static int take_all(struct page_intake *intake, struct pollfd *waits, uint8_t *room)
{
	size_t count = intake->fds.all.count, open = count;
	int64_t last_page = monotonic_ns();

	while (open && !intake->worker.pool->failed) {
		bool is_ending = intake->worker.pool->stopping;
		int ready = poll(waits, count, QUIET_MS);

		if (ready > 0 || !is_ending)
			last_page = monotonic_ns();
		else if (intake->has_no_end)
			break;
		else if (monotonic_ns() - last_page > intake->control->timeout_ns)
			return fail(ETIMEDOUT, "its last pages have not come");
		for (size_t cpu = 0; ready > 0 && cpu < count; cpu++) {
			int more = waits[cpu].revents ? take_pages(intake, cpu, room) : 1;

			TRY(more);
			waits[cpu].fd = more ? waits[cpu].fd : -1;
			open -= !more;
		}
	}
	return 0;
}

static int run_intake(void *context)
{
	struct page_intake *intake = context;

	thread_pool_await_begin(intake->worker.pool);
	AUTO_FREE struct pollfd *waits = allocate(intake->fds.all.count, sizeof(*waits));
	AUTO_FREE uint8_t *room = allocate(READ_SIZE, 1);

	for (size_t cpu = 0; waits && cpu < intake->fds.all.count; cpu++)
		waits[cpu] = (struct pollfd){ .fd = intake->fds.all.items[cpu], .events = POLLIN };
	return waits && room && take_all(intake, waits, room) == 0 ? 0
								   : channel_fail(intake->control);
}

int page_intake_start(struct page_intake *intake, struct thread_pool *pool)
{
	intake->worker = (struct worker){ .pool = pool, .run = run_intake, .context = intake };
	return worker_start(&intake->worker, "ticktrace/pages");
}

/* Datagrams have no numbers, so only those that reached this machine can be counted. */
static void note_datagrams(const struct page_intake *intake)
{
	uint64_t dropped = intake->refused;

	array_for_each(fd, &intake->fds.all) {
		uint32_t counters[SK_MEMINFO_VARS] = {};

		getsockopt(*fd, SOL_SOCKET, SO_MEMINFO, counters, &(socklen_t){ sizeof(counters) });
		dropped += counters[SK_MEMINFO_DROPS];
	}
	AUTO_FREE char *note = string_format(
		"its pages came over UDP: %" PRIu64
		" were dropped on arrival, and any that were lost on the way cannot be counted; 'record -N' with -t loses none",
		dropped);

	companion_note(intake->companion, "%s", note ?: error_message());
	log_warning("%s", note ?: error_message());
}

int page_intake_finish(struct page_intake *intake, bool has_failed)
{
	struct thread_pool *pool = intake->worker.pool;

	if (pool) {
		intake->has_no_end |= has_failed;
		thread_pool_stop(pool);
		worker_join(&intake->worker);
	}
	if (pool && intake->datagram_size)
		note_datagrams(intake);
	page_fds_close(&intake->fds);
	return pool && pool->failed ? error_restore(&pool->failure) : 0;
}
