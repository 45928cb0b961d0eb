// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/sample_log.h"

#include "base/io.h"
#include "clock/sampler.h"

#define REPLAY_BATCH 256

/* It has no padding. Another release may have to recover it, so it does not change. */
struct log_entry {
	uint64_t reference, value;
	uint32_t error_ns, cpu, wander_ppb, jitter_ns, mult;
	uint8_t shift, clocks, method, flags;
};

enum {
	ENTRY_PER_CPU = 1,
	ENTRY_FIXED_RATE = 2
};

void sample_log_add(struct buffer *log, const struct clock_traits *traits, uint32_t cpu,
		    const struct clock_sample *sample)
{
	struct log_entry entry = {
		.reference = sample->reference,
		.value = sample->value,
		.error_ns = sample->error_ns,
		.cpu = traits->per_cpu ? cpu : 0,
		.wander_ppb = traits->wander_ppb,
		.jitter_ns = traits->jitter_ns,
		.mult = traits->scale.mult,
		.shift = traits->scale.shift,
		.clocks = traits->clock | traits->reference << 4,
		.method = traits->method,
		.flags = traits->per_cpu * ENTRY_PER_CPU | traits->fixed_rate * ENTRY_FIXED_RATE,
	};

	buffer_add(log, &entry, sizeof(entry));
}

static int replay_entry(struct calibration *calibration, const struct log_entry *entry)
{
	struct clock_traits traits = {
		.clock = entry->clocks & 15,
		.reference = entry->clocks >> 4,
		.method = entry->method,
		.per_cpu = entry->flags & ENTRY_PER_CPU,
		.fixed_rate = entry->flags & ENTRY_FIXED_RATE,
		.wander_ppb = entry->wander_ppb,
		.jitter_ns = entry->jitter_ns,
		.scale = { entry->mult, entry->shift & 63 },
	};

	/* A file that was being extended when the disk filled may end in zeroes. */
	if (!clock_traits_valid(&traits))
		return 0;
	return calibration_add(
		calibration, &traits, entry->cpu,
		(struct clock_sample){ entry->reference, entry->value, entry->error_ns });
}

int calibration_replay(struct calibration *calibration, struct span log)
{
	struct log_entry entry;

	for (size_t at = 0; at + sizeof(entry) <= log.size; at += sizeof(entry)) {
		memcpy(&entry, log.data + at, sizeof(entry));
		TRY(replay_entry(calibration, &entry));
	}
	return 0;
}

int calibration_replay_file(struct calibration *calibration, int fd, const char *what)
{
	uint8_t batch[REPLAY_BATCH * sizeof(struct log_entry)];

	for (uint64_t offset = 0;; offset += sizeof(batch)) {
		ssize_t got = read_at(fd, batch, sizeof(batch), offset, what);

		if (got <= 0)
			return (int)got;
		TRY(calibration_replay(calibration, (struct span){ batch, got }));
	}
}
