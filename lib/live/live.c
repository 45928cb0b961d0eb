// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The kernel's buffers are the queue: two pages of each CPU are held here, whatever the backlog.
 * After each round of clock samples the events up to that round are merged, so every time lies
 * between two samples, and no CPU can still come up with an earlier event.
 */
#include "live/live.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/log.h"
#include "clock/sampler.h"
#include "live/pipe_reader.h"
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

struct tap {
	struct stream stream;
	struct record record; /* the next one; ->data is NULL if there is none yet */
	struct pipe_reader reader;
	struct stream_times times;
	struct clock_conversion to_mono;
	bool has_mono;
	uint64_t count;
};

struct live {
	struct live_handler handler;
	struct timeline_options options;
	struct scan *scan;
	struct source *source;
	ARRAY(struct tap) taps;
	struct tap **heap;
	size_t heap_size;
	uint64_t latest;   /* a newer model may move a time a little, but not to before this */
	uint64_t slack_ns; /* how far that may be */
	struct task_namer namer;
};

static int open_tap(struct live *live, struct track *track, uint32_t cpu)
{
	struct tap *tap = array_push(&live->taps);

	if (!tap)
		return -ENOMEM;
	int fd = kernel_open(track->instance->name, cpu_file((int)cpu, "trace_pipe_raw").text,
			     O_RDONLY | O_NONBLOCK);

	*tap = (struct tap){ { live->taps.count - 1, track, cpu }, .reader.fd = fd };
	TRY(fd);
	return pipe_reader_init(&tap->reader, fd,
				instance_layout(live->source->file, track->instance));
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

static int open_taps(const struct trace_header *header, const struct trace_source *sections,
		     void *context)
{
	struct live *live = context;
	AUTO_CLOSE int fd = memfd_create("header", MFD_CLOEXEC);
	struct kernel_path head = kernel_path("", "/proc/self/fd/%d", fd);

	TRY(fd < 0 ? fail_errno("cannot make a file in memory")
		   : trace_write(fd, "memory", header, sections));
	TRY(array_append(&live->options.inputs, (struct timeline_input){ head.text }));
	live->scan = scan_open(&live->options, NULL);
	live->options.inputs.items->path = NULL;
	if (!live->scan)
		return error_code();
	live->source = live->scan->timeline->sources.items;
	array_for_each(track, &live->scan->timeline->tracks) {
		for (uint32_t cpu = 0;
		     track->recorded && cpu < live->source->file->header.cpu_count; cpu++)
			TRY(open_tap(live, track, cpu));
	}
	warn_of_coarse_clocks(live->scan->timeline);
	live->heap = allocate(live->taps.count, sizeof(struct tap *));
	return live->heap ? live->handler.begin(live->scan, live->handler.context) : -ENOMEM;
}

static uint64_t count_events(const char *instance, uint32_t cpu, void *context)
{
	const struct live *live = context;

	array_for_each(tap, &live->taps) {
		if (tap->stream.cpu == cpu && streq(tap->stream.track->instance->name, instance))
			return tap->count;
	}
	return 0;
}

static void close_taps(void *context)
{
	struct live *live = context;

	array_for_each(tap, &live->taps) {
		close_variable(&tap->reader.fd);
		tap->reader.fd = -1;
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

static int update_times(const struct live *live, struct tap *tap)
{
	TRY(stream_times_init(&tap->times, live->scan->timeline, &live->options, &tap->stream));
	tap->has_mono =
		clock_conversion_init(&tap->to_mono, live->source->model, tap->stream.track->clock,
				      tap->stream.cpu, CLK_MONO) == 0;
	if (tap->record.data)
		tap->record.ts = stream_times_apply(&tap->times, tap->record.raw_ts);
	return 0;
}

/* Loads the next record, or sets its ->data to NULL. */
static int advance(struct tap *tap)
{
	struct record record = { .stream = &tap->stream };
	int status = pipe_reader_next(&tap->reader, &record);

	tap->record.data = NULL;
	if (status <= 0)
		return status;
	tap->count++;
	if (record.starts_page) {
		clock_conversion_new_page(&tap->times.conversion, record.raw_ts,
					  tap->record.raw_ts);
		clock_conversion_new_page(&tap->to_mono, record.raw_ts, tap->record.raw_ts);
	}
	record.ts = stream_times_apply(&tap->times, record.raw_ts);
	tap->record = record;
	return 0;
}

static bool precedes(const struct tap *a, const struct tap *b)
{
	return a->record.ts != b->record.ts ? a->record.ts < b->record.ts : a < b;
}

static void sift_down(struct live *live, size_t at)
{
	struct tap **heap = live->heap, *moving = heap[at];

	for (size_t child; (child = 2 * at + 1) < live->heap_size; at = child) {
		child += child + 1 < live->heap_size && precedes(heap[child + 1], heap[child]);
		if (!precedes(heap[child], moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static int fill_heap(struct live *live)
{
	live->heap_size = 0;
	array_for_each(tap, &live->taps) {
		TRY(update_times(live, tap));
		live->slack_ns = MAX(live->slack_ns, 2 * tap->times.conversion.steady_bound_ns);
		if (!tap->record.data)
			TRY(advance(tap));
		if (tap->record.data)
			live->heap[live->heap_size++] = tap;
	}
	for (size_t at = live->heap_size / 2; at--;)
		sift_down(live, at);
	return 0;
}

/* The time on mono up to which every CPU's events can be read. */
static uint64_t find_horizon(const struct live *live)
{
	const struct clock_series *mono =
		calibration_main_series(live->source->calibration, CLK_MONO);
	uint64_t bound = 0;

	array_for_each(tap, &live->taps) {
		if (tap->has_mono)
			bound = MAX(bound, MIN(tap->to_mono.bound_ns, WIDEST_BOUND_NS));
	}
	return mono ? array_last(&mono->samples)->value - COMMIT_DELAY_NS - bound : UINT64_MAX;
}

static int handle_first(struct live *live)
{
	struct tap *tap = live->heap[0];
	struct record record = tap->record;
	struct event event = event_of(live->scan->catalogs[0], &record);

	if (tap->stream.track->converted)
		record.ts = keep_from_going_back(&live->latest, record.ts, live->slack_ns);
	TRY(advance(tap));
	if (!tap->record.data)
		live->heap[0] = live->heap[--live->heap_size];
	sift_down(live, 0);
	if (task_namer_update(&live->namer, catalog_task_names(event.catalog), event.pid) &&
	    live->handler.renamed)
		live->handler.renamed(&event, live->handler.context);
	return live->handler.event(&event, tap->record.data ? &tap->record : NULL,
				   live->handler.context);
}

static int read_batch(struct span samples, bool is_last, void *context)
{
	struct live *live = context;

	TRY(update_model(live->source, samples));
	TRY(fill_heap(live));
	for (uint64_t horizon = is_last ? UINT64_MAX : find_horizon(live); live->heap_size;) {
		struct tap *first = live->heap[0];

		if (first->has_mono &&
		    clock_convert(&first->to_mono, first->record.raw_ts) > horizon)
			break;
		TRY(handle_first(live));
	}
	task_namer_reset(&live->namer);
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
	*live = (struct live){ *handler, { .clock = timeline } };
	plan->extra_clock = timeline;
	destination->reader =
		(struct live_reader){ open_taps, read_batch, count_events, close_taps, live };
	return live;
}

void live_free(struct live *live)
{
	if (!live)
		return;
	close_taps(live);
	array_for_each(tap, &live->taps)
		pipe_reader_free(&tap->reader);
	array_free(&live->taps);
	array_free(&live->options.inputs);
	task_namer_reset(&live->namer);
	scan_close(live->scan);
	free(live->heap);
	free(live);
}
