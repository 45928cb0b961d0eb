// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The kernel's buffers are the queue: one page of each CPU is held here, whatever the backlog.
 * After each round of clock samples the events up to that round are merged, so every time lies
 * between two samples, and no CPU can still come up with an earlier event.
 */
#include "live/live.h"

#include <fcntl.h>

#include "base/log.h"
#include "clock/sampler.h"
#include "live/kernel_pages.h"
#include "live/task_namer.h"
#include "timeline/times.h"
#include "tracefs/cpu_buffer.h"
#include "tracefs/setting.h"

/* An event gets its time a little before it can be read. */
#define COMMIT_DELAY_NS (2 * NS_PER_MS)
/* The most that a coarse clock, such as uptime, holds the others back. */
#define WIDEST_BOUND_NS (20 * NS_PER_MS)
/* Of each clock, besides the first, which relates the CPUs. */
#define SAMPLES_KEPT 64

/* What is kept about a stream besides its feed. */
struct live_stream {
	const struct stream *stream;
	int fd;
	struct clock_conversion to_mono;
	bool has_mono;
	uint64_t count, last_raw_ts; /* of the events that were handed on */
};

struct live {
	struct live_handler handler;
	struct timeline_options options;
	struct scan *scan;
	struct source *source;
	ARRAY(struct live_stream) streams; /* in the timeline's order */
	struct saved_error read_failure;
	uint64_t latest;   /* a newer model may move a time a little, but not to before this */
	uint64_t slack_ns; /* how far that may be */
	struct task_namer namer;
};

static struct page_source *open_pages(const struct stream *stream, void *context)
{
	struct live *live = context;
	const struct trace_instance *instance = stream->track->instance;
	struct live_stream *state = array_push(&live->streams);

	if (!state)
		return NULL;
	state->stream = stream;
	state->fd = kernel_open(instance->name, cpu_file((int)stream->cpu, "trace_pipe_raw").text,
				O_RDONLY | O_NONBLOCK);
	return state->fd < 0
		       ? NULL
		       : kernel_pages_open(state->fd, instance->page_size, &live->read_failure);
}

static void warn_of_coarse_clocks(const struct timeline *timeline)
{
	array_for_each(track, &timeline->tracks) {
		if (track->recorded && track->converted &&
		    (track->clock == CLK_UPTIME || track->clock == CLK_COUNTER))
			log_warning(
				"the order of events cannot be trusted: %s is on the coarse clock %s",
				instance_label(track->instance), track->instance->clock);
	}
}

static int open_scan(const struct trace_header *header, const struct trace_source *sections,
		     void *context)
{
	struct live *live = context;
	struct live_input input = {
		.header = header, .sections = sections, .open_pages = open_pages, .context = live
	};

	TRY(array_append(&live->options.inputs,
			 ((struct timeline_input){ .path = "the recording", .live = &input })));
	live->scan = scan_open(&live->options, NULL);
	live->options.inputs.items->live = NULL;
	if (!live->scan)
		return error_code();
	live->source = live->scan->timeline->sources.items;
	warn_of_coarse_clocks(live->scan->timeline);
	return live->handler.begin(live->scan, live->handler.context);
}

static uint64_t count_events(const char *instance, uint32_t cpu, void *context)
{
	const struct live *live = context;

	array_for_each(state, &live->streams) {
		if (state->stream->cpu == cpu &&
		    streq(state->stream->track->instance->name, instance))
			return state->count;
	}
	return 0;
}

static void close_pipes(void *context)
{
	struct live *live = context;

	array_for_each(state, &live->streams) {
		close_variable(&state->fd);
		state->fd = -1;
	}
}

static int update_model(struct source *source, struct span samples)
{
	array_for_each(series, &source->calibration->series) {
		struct clock_sample *kept = series->samples.items + 1;

		if (series->samples.count <= 2 * SAMPLES_KEPT)
			continue;
		memmove(kept, array_last(&series->samples) + 1 - SAMPLES_KEPT,
			SAMPLES_KEPT * sizeof(*kept));
		series->samples.count = SAMPLES_KEPT + 1;
	}
	source->calibration->growing = true;
	TRY(calibration_replay(source->calibration, samples));
	struct clock_model *model = clock_model_build(source->calibration);

	if (!model)
		return error_code();
	clock_model_free(source->model);
	source->model = model;
	return 0;
}

static int resume(struct live *live)
{
	struct timeline *timeline = live->scan->timeline;

	TRY(timeline_resume(timeline, &live->options));
	array_for_each(state, &live->streams) {
		const struct stream *stream = state->stream;

		state->has_mono =
			clock_conversion_init(&state->to_mono, live->source->model,
					      stream->track->clock, stream->cpu, CLK_MONO) == 0;
		live->slack_ns = MAX(live->slack_ns, 2 * timeline_noise_ns(timeline, stream));
	}
	return 0;
}

/* The time on mono up to which every CPU's events can be read. */
static uint64_t find_horizon(const struct live *live)
{
	const struct clock_series *mono =
		calibration_main_series(live->source->calibration, CLK_MONO);
	uint64_t bound = 0;

	array_for_each(state, &live->streams) {
		if (state->has_mono)
			bound = MAX(bound, MIN(state->to_mono.bound_ns, WIDEST_BOUND_NS));
	}
	return mono ? array_last(&mono->samples)->value - COMMIT_DELAY_NS - bound : UINT64_MAX;
}

static bool is_before(struct live *live, const struct record *record, uint64_t horizon)
{
	struct live_stream *state = &live->streams.items[record->stream->index];

	if (record->starts_page)
		clock_conversion_new_page(&state->to_mono, record->raw_ts, state->last_raw_ts);
	return !state->has_mono || clock_convert(&state->to_mono, record->raw_ts) <= horizon;
}

static int hand_on(struct live *live, struct record record)
{
	struct live_stream *state = &live->streams.items[record.stream->index];
	struct event event = event_of(live->source->catalog, &record);

	state->count++;
	state->last_raw_ts = record.raw_ts;
	if (record.stream->track->converted)
		record.ts = keep_from_going_back(&live->latest, record.ts, live->slack_ns);
	if (task_namer_update(&live->namer, catalog_task_names(event.catalog), event.pid) &&
	    live->handler.renamed)
		live->handler.renamed(&event, live->handler.context);
	return live->handler.event(&event, live->handler.context);
}

static int read_batch(struct span samples, bool is_last, void *context)
{
	struct live *live = context;
	struct timeline *timeline = live->scan->timeline;

	TRY(update_model(live->source, samples));
	TRY(resume(live));
	uint64_t horizon = is_last ? UINT64_MAX : find_horizon(live);

	for (const struct record *next;
	     (next = timeline_peek_any(timeline)) && is_before(live, next, horizon);)
		TRY(hand_on(live, *timeline_next(timeline)));
	task_namer_reset(&live->namer);
	TRY(error_restore(&live->read_failure));
	return live->handler.pause ? live->handler.pause(live->handler.context) : 0;
}

static int check_plan(const struct plan *plan, const char *timeline)
{
	enum clock_id clock;

	if (plan->sync_interval_ms < 0)
		return fail(EINVAL,
			    "--sync-interval 0: live events are put in order by the clock samples");
	array_for_each(instance, &plan->instances) {
		if (tracer_reports_text(instance->tracer))
			return fail(EINVAL,
				    "the tracer %s has only a final result; use 'ticktrace record'",
				    instance->tracer);
	}
	return timeline ? timeline_clock_parse(timeline, &clock) : 0;
}

struct live *live_attach(struct plan *plan, struct destination *destination, const char *timeline,
			 const struct live_handler *handler)
{
	struct live *live = check_plan(plan, timeline) < 0 ? NULL : allocate(1, sizeof(*live));

	if (!live)
		return NULL;
	*live = (struct live){ .handler = *handler, .options = { .clock = timeline } };
	plan->extra_clock = timeline;
	destination->reader = (struct live_reader){ .open = open_scan,
						    .read = read_batch,
						    .count = count_events,
						    .close = close_pipes,
						    .context = live };
	return live;
}

void live_free(struct live *live)
{
	if (!live)
		return;
	close_pipes(live);
	array_free(&live->streams);
	array_free(&live->options.inputs);
	task_namer_reset(&live->namer);
	scan_close(live->scan);
	free(live);
}
