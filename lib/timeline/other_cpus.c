// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/other_cpus.h"

struct other_cpus {
	struct timeline_options options;
	struct cpu_set cpus;
	bool opened;
	struct timeline *timeline;
	const struct record **heads; /* by stream */
};

struct other_cpus *other_cpus_create(const struct timeline_options *options)
{
	struct other_cpus *other_cpus = allocate(1, sizeof(*other_cpus));

	if (!other_cpus)
		return NULL;
	for (unsigned cpu = 0; cpu < CPU_LIMIT; cpu++) {
		if (!cpu_set_has(options->cpus, cpu))
			cpu_set_add(&other_cpus->cpus, cpu);
	}
	other_cpus->options = *options;
	other_cpus->options.cpus = &other_cpus->cpus;
	other_cpus->options.quiet = true;
	return other_cpus;
}

void other_cpus_free(struct other_cpus *other_cpus)
{
	if (!other_cpus)
		return;
	if (other_cpus->timeline)
		timeline_close(other_cpus->timeline);
	free((void *)other_cpus->heads);
	free(other_cpus);
}

/* If this fails, there seem to be none. */
static void open_streams(struct other_cpus *other_cpus)
{
	struct timeline *timeline = other_cpus->timeline = timeline_open(&other_cpus->options);

	other_cpus->opened = true;
	if (!timeline)
		return;
	other_cpus->heads = allocate(timeline->streams.count + 1, sizeof(struct record *));
	for (size_t i = 0; other_cpus->heads && i < timeline->streams.count; i++)
		other_cpus->heads[i] = timeline_next_in(timeline, i);
}

static bool precedes(const struct record *record, uint64_t time, const struct stream *stream)
{
	return record->ts < time || (record->ts == time && record->stream->cpu < stream->cpu);
}

const struct record *other_cpus_between(struct other_cpus *other_cpus, const struct stream *stream,
					uint64_t time, const struct record *next)
{
	if (!other_cpus->opened)
		open_streams(other_cpus);
	for (size_t i = 0; other_cpus->heads && i < other_cpus->timeline->streams.count; i++) {
		const struct record **head = &other_cpus->heads[i];

		if (!*head || (*head)->stream->track->index != stream->track->index)
			continue;
		while (*head && precedes(*head, time, stream))
			*head = timeline_next_in(other_cpus->timeline, i);
		if (*head && precedes(*head, next->ts, next->stream))
			return *head;
	}
	return NULL;
}
