// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/bystanders.h"

struct bystanders {
	struct timeline_options options;
	struct cpu_set cpus;
	bool opened;
	struct timeline *timeline;
	const struct record **heads; /* by stream */
};

struct bystanders *bystanders_create(const struct timeline_options *options)
{
	struct bystanders *bystanders = allocate(1, sizeof(*bystanders));

	if (!bystanders)
		return NULL;
	for (unsigned cpu = 0; cpu < CPU_LIMIT; cpu++) {
		if (!cpu_set_has(options->cpus, cpu))
			cpu_set_add(&bystanders->cpus, cpu);
	}
	bystanders->options = *options;
	bystanders->options.cpus = &bystanders->cpus;
	bystanders->options.quiet = true;
	return bystanders;
}

void bystanders_free(struct bystanders *bystanders)
{
	if (!bystanders)
		return;
	if (bystanders->timeline)
		timeline_close(bystanders->timeline);
	free((void *)bystanders->heads);
	free(bystanders);
}

/* If this fails, there seem to be none. */
static void open_streams(struct bystanders *bystanders)
{
	struct timeline *timeline = bystanders->timeline = timeline_open(&bystanders->options);

	bystanders->opened = true;
	if (!timeline)
		return;
	bystanders->heads = allocate(timeline->streams.count + 1, sizeof(struct record *));
	for (size_t i = 0; bystanders->heads && i < timeline->streams.count; i++)
		bystanders->heads[i] = timeline_next_in(timeline, i);
}

static bool precedes(const struct record *record, uint64_t time, const struct stream *stream)
{
	return record->ts < time || (record->ts == time && record->stream->cpu < stream->cpu);
}

const struct record *bystanders_between(struct bystanders *bystanders, const struct stream *stream,
					uint64_t time, const struct record *next)
{
	if (!bystanders->opened)
		open_streams(bystanders);
	for (size_t i = 0; bystanders->heads && i < bystanders->timeline->streams.count; i++) {
		const struct record **head = &bystanders->heads[i];

		if (!*head || (*head)->stream->track->index != stream->track->index)
			continue;
		while (*head && precedes(*head, time, stream))
			*head = timeline_next_in(bystanders->timeline, i);
		if (*head && precedes(*head, next->ts, next->stream))
			return *head;
	}
	return NULL;
}
