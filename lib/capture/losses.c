// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/losses.h"

#include "base/log.h"

/* For a CPU of which no page was kept, so that their size is not known. */
#define USUAL_EVENT_SIZE 128
#define CPUS_NAMED_LIMIT 16

int event_counts_add(struct event_counts *counts, const struct cpu_outcome *outcome)
{
	const struct cpu_stats *stats = &outcome->stats;
	uint64_t in_kernel = stats->overwritten + stats->dropped;
	uint64_t missing = stats->read - MIN(stats->read, outcome->events);
	uint64_t cut = outcome->size_limited ? missing : 0;
	uint64_t unsaved = missing - cut + stats->entries;
	uint64_t event_size = outcome->events && outcome->bytes
				      ? howmany(outcome->bytes, outcome->events)
				      : USUAL_EVENT_SIZE;

	counts->events += outcome->events;
	counts->bytes += outcome->bytes;
	counts->in_kernel += in_kernel;
	counts->unsaved += unsaved;
	counts->cut += cut;
	counts->worst_bytes = MAX(counts->worst_bytes, in_kernel * event_size);
	if (!in_kernel && !cut && !unsaved)
		return 0;
	struct cpu_loss loss = { .cpu = outcome->cpu,
				 .overwritten = stats->overwritten + cut,
				 .dropped = stats->dropped + unsaved };

	return array_append(&counts->losses.cpus, loss);
}

/* An eighth more, since no two runs are alike, and rounded up to a number that is easy to type. */
uint64_t event_counts_sufficient_kb(const struct event_counts *counts, uint64_t buffer_kb)
{
	uint64_t kb = (buffer_kb + howmany(counts->worst_bytes, 1024)) * 9 / 8, unit = 1;

	while (kb / unit >= 100)
		unit *= 10;
	return roundup(kb, unit);
}

static void add_cpus(struct buffer *line, const struct losses *losses)
{
	for (size_t i = 0; i < MIN(losses->cpus.count, CPUS_NAMED_LIMIT); i++) {
		const struct cpu_loss *loss = &losses->cpus.items[i];

		buffer_printf(line, "%sCPU %u: %" PRIu64, i ? ", " : " (", loss->cpu,
			      loss->overwritten + loss->dropped);
	}
	buffer_add_text(line, losses->cpus.count > CPUS_NAMED_LIMIT ? ", ...)" : ")");
}

void event_counts_log(const struct event_counts *counts, const char *instance, uint64_t buffer_kb)
{
	AUTO_BUFFER line = {};

	if (!counts->losses.cpus.count)
		return;
	buffer_printf(&line, "lost %" PRIu64 " events of %s",
		      counts->in_kernel + counts->unsaved + counts->cut,
		      kernel_label(instance).text);
	add_cpus(&line, &counts->losses);
	if (counts->cut)
		buffer_printf(&line, "; -m cut off the oldest %" PRIu64, counts->cut);
	if (counts->unsaved)
		buffer_printf(&line, "; %" PRIu64 " could not be saved, or went to another reader",
			      counts->unsaved);
	if (counts->in_kernel)
		buffer_printf(&line,
			      "; its buffer was full, and -b %" PRIu64 " would have sufficed",
			      event_counts_sufficient_kb(counts, buffer_kb));
	log_error("%s", buffer_text(&line));
}
