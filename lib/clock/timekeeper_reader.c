// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/timekeeper_reader.h"

#include <sys/syscall.h>
#include <time.h>

#include "clock/scratch.h"

#ifdef SYS_clock_gettime64
#define SYS_GET_TIME SYS_clock_gettime64
#else
#define SYS_GET_TIME SYS_clock_gettime
#endif

#define IN_HARD_INTERRUPT 0x08
/* The slowest kernels tick every 10 ms, and an idle one updates as soon as we wake. */
#define FIRST_UPDATE_TRIES 25
#define FIRST_UPDATE_PAUSE_US 2000

struct timekeeper_reader {
	struct scratch_instance scratch;
	int64_t coarse[2]; /* at the last collection; it changes with each update */
	int cpu_count;
	int pipes[];
};

/* The fields of the probe's event, which follow the common ones and the probe's address. */
struct probe_fields {
	uint64_t mask;
	uint32_t mult, shift;
};

struct collection {
	struct rate_history *history;
	size_t fields_at;
};

static int add_update(const struct page_event *event, void *context)
{
	const struct collection *collection = context;
	struct probe_fields fields = {};

	if (event->size == collection->fields_at + sizeof(fields))
		memcpy(&fields, event->data + collection->fields_at, sizeof(fields));
	/* A counter's mask is all ones, so a kernel with another layout does not get past this. */
	if (fields.mask < UINT16_MAX || fields.mask & (fields.mask + 1) || !fields.mult ||
	    !fields.shift || fields.shift > 32)
		return fail(EPROTO, "the kernel's timekeeper is not laid out as expected");
	bool by_task =
		!(event->data[2] & IN_HARD_INTERRUPT) && load_u32(event->data + 4, HOST_BIG_ENDIAN);

	return array_append(&collection->history->updates,
			    ((struct timekeeper_update){ event->time, fields.mult, by_task }));
}

static int read_updates(struct timekeeper_reader *reader, struct rate_history *history)
{
	struct collection collection = { .history = history,
					 .fields_at = 8 + reader->scratch.layout.long_size };
	int64_t before[2] = { reader->coarse[0], reader->coarse[1] };
	int result = 0;

	/* As a real system call, this waits for an update that is under way. */
	if (syscall(SYS_GET_TIME, CLOCK_MONOTONIC_COARSE, reader->coarse))
		return fail_errno("cannot read the time");
	for (int cpu = 0; cpu < reader->cpu_count; cpu++) {
		int status =
			scratch_read(&reader->scratch, reader->pipes[cpu], add_update, &collection);

		result = result ?: status;
	}
	TRY(result);
	if (!history->updates.count && memcmp(before, reader->coarse, sizeof(before)) != 0)
		return fail(ENODATA, "the probe on the kernel's timekeeper does not fire");
	return 0;
}

void timekeeper_reader_collect(struct timekeeper_reader *reader, struct rate_history *history)
{
	if (read_updates(reader, history) < 0)
		rate_history_lose(history);
}

static int start_reading(struct timekeeper_reader *reader, const char *directory, int cpu_count,
			 struct rate_history *history)
{
	TRY(scratch_open(&reader->scratch, directory));
	for (; reader->cpu_count < cpu_count; reader->cpu_count++)
		TRY(reader->pipes[reader->cpu_count] =
			    scratch_open_cpu(&reader->scratch, reader->cpu_count));
	for (int tries = 0; tries < FIRST_UPDATE_TRIES; tries++) {
		int result = read_updates(reader, history);

		if (result != -ENODATA && (result < 0 || history->updates.count))
			return result;
		usleep(FIRST_UPDATE_PAUSE_US);
	}
	return fail(ENODATA, "the probe on the kernel's timekeeper does not fire");
}

struct timekeeper_reader *timekeeper_reader_open(const char *directory, int cpu_count,
						 struct rate_history *history)
{
	struct timekeeper_reader *reader = allocate(1, sizeof(*reader) + cpu_count * sizeof(int));

	if (reader && start_reading(reader, directory, cpu_count, history) < 0)
		timekeeper_reader_close(take(reader));
	return reader;
}

void timekeeper_reader_close(struct timekeeper_reader *reader)
{
	if (!reader)
		return;
	for (int cpu = 0; cpu < reader->cpu_count; cpu++)
		close(reader->pipes[cpu]);
	scratch_close(&reader->scratch);
	free(reader);
}
