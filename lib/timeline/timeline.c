// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opens the files, and lists their instances and CPUs. */
#include "timeline/timeline.h"

#include "base/nearest.h"
#include "file/extension.h"
#include "file/file_pages.h"
#include "timeline/choice.h"
#include "timeline/merge.h"
#include "timeline/parts.h"

/* So many files stay open. With the others, no limit on open files can be in the way. */
#define OPEN_FILE_LIMIT 8

static int open_source(struct timeline *timeline, const struct timeline_input *input)
{
	const struct live_input *live = input->live;
	struct source *source = array_push(&timeline->sources);

	if (!source)
		return -ENOMEM;
	source->index = timeline->sources.count - 1;
	source->file = live ? trace_file_from_header(input->path, live->header, live->sections)
			    : trace_file_open(input->path);
	source->calibration = source->file ? allocate(1, sizeof(*source->calibration)) : NULL;
	if (!source->calibration)
		return error_code();
	if (source->index >= OPEN_FILE_LIMIT)
		trace_file_spare_descriptor(source->file);
	if (extension_get_calibration(&source->file->header, source->calibration) < 0) {
		trace_file_damage(source->file, 0, "%s", error_message());
		calibration_free(source->calibration);
	}
	source->model = clock_model_build(source->calibration);
	return source->model ? 0 : error_code();
}

static void load_time_shift(struct source *source)
{
	if (time_shift_load(&source->file->header, &source->time_shift) < 0)
		trace_file_damage(source->file, 0, "%s", error_message());
}

static bool names_instance(const char *name, const struct trace_instance *instance)
{
	return streq(name, instance->name) || streq(name, instance_label(instance));
}

static int add_track(struct timeline *timeline, const struct timeline_options *options,
		     struct source *source, const struct trace_instance *instance)
{
	/* An instance that happens to have no events must not change the others' times. */
	bool set_up = instance->extended &&
		      (*instance->name || options_find(&instance->options, OPTION_SETUP));
	struct track track = {
		.index = timeline->tracks.count,
		.source = source,
		.instance = instance,
		.clock = clock_find(instance->clock),
		.selected = !options->instances.count,
		.recorded = set_up || instance_has_data(instance),
	};

	array_for_each(name, &options->instances)
		track.selected |= names_instance(*name, instance);
	return array_append(&timeline->tracks, track);
}

static int check_instance_name(const struct timeline *timeline, const char *name)
{
	struct nearest nearest = { .typed = name };

	array_for_each(track, &timeline->tracks) {
		if (names_instance(name, track->instance))
			return 0;
		nearest_offer(&nearest, instance_label(track->instance));
	}
	return fail(ENOENT, "the trace has no instance '%s'%s; 'ticktrace clocks' lists them", name,
		    nearest_hint(&nearest));
}

static const struct timeline_input *input_of(const struct timeline_options *options,
					     const struct track *track)
{
	return &options->inputs.items[track->source->index];
}

static bool is_wanted(const struct timeline_options *options, const struct track *track,
		      const struct cpu_data *data)
{
	bool has_pages = input_of(options, track)->live ? track->recorded : data->size;

	return track->selected && !track->instance->is_text && has_pages &&
	       (!options->cpus || cpu_set_has(options->cpus, data->cpu));
}

static int list_streams(struct timeline *timeline, const struct timeline_options *options)
{
	array_for_each(track, &timeline->tracks) {
		array_for_each(data, &track->instance->cpus) {
			struct stream stream = { .index = timeline->streams.count,
						 .track = track,
						 .cpu = data->cpu,
						 .machine = track->source->machine->index };

			if (is_wanted(options, track, data))
				TRY(array_append(&timeline->streams, stream));
		}
	}
	return link_stream_parts(timeline);
}

static struct page_source *open_pages(struct timeline *timeline, const struct live_input *live,
				      const struct stream *stream, const struct cpu_data *data)
{
	const struct track *track = stream->track;

	if (live)
		return live->open_pages(stream, live->context);
	return file_pages_open(track->source->file, track->instance, data, &timeline->merge->codec);
}

static int open_feeds(struct timeline *timeline, const struct timeline_options *options,
		      struct track *track, size_t *index)
{
	uint64_t excess = 0;

	array_for_each(data, &track->instance->cpus) {
		if (!is_wanted(options, track, data))
			continue;
		const struct stream *stream = &timeline->streams.items[*index];
		struct feed *feed = &timeline->merge->feeds[(*index)++];

		feed->pages = open_pages(timeline, input_of(options, track)->live, stream, data);
		TRY(feed->pages ? feed_open(feed, timeline, options, stream) : error_code());
		if (feed->ended)
			continue;
		/* extract may find events from before the first sample. */
		excess = MAX(excess,
			     clock_conversion_excess(&feed->times.conversion, feed->record.raw_ts));
		/* Most of many files lie far ahead in time. */
		if (track->source->index)
			TRY(feed_suspend(feed));
	}
	track->bound_ns = bound_add(track->bound_ns, excess);
	return 0;
}

static int open_merge(struct timeline *timeline, const struct timeline_options *options)
{
	struct merge *merge = timeline->merge = allocate(1, sizeof(*merge));
	size_t index = 0;

	if (!merge)
		return -ENOMEM;
	merge->feeds = allocate(timeline->streams.count, sizeof(*merge->feeds));
	merge->heap = allocate(timeline->streams.count, sizeof(*merge->heap));
	if (!merge->feeds || !merge->heap)
		return -ENOMEM;
	array_for_each(track, &timeline->tracks)
		TRY(open_feeds(timeline, options, track, &index));
	merge_start(merge, timeline->streams.count);
	return 0;
}

static int open_all(struct timeline *timeline, const struct timeline_options *options)
{
	if (!options->inputs.count)
		return fail(EINVAL, "no file to read");
	array_for_each(input, &options->inputs)
		TRY(open_source(timeline, input));
	TRY(machines_find(&timeline->machines, timeline->sources.items, timeline->sources.count));
	array_for_each(source, &timeline->sources) {
		load_time_shift(source);
		array_for_each(instance, &source->file->header.instances)
			TRY(add_track(timeline, options, source, instance));
	}
	TRY(link_track_parts(timeline));
	array_for_each(name, &options->instances)
		TRY(check_instance_name(timeline, *name));
	TRY(timeline_choose_clock(timeline, options));
	TRY(list_streams(timeline, options));
	return open_merge(timeline, options);
}

struct timeline *timeline_open(const struct timeline_options *options)
{
	struct timeline *timeline = allocate(1, sizeof(*timeline));

	if (timeline && open_all(timeline, options) < 0)
		timeline_close(take(timeline));
	if (timeline && !options->quiet)
		timeline_warn(timeline);
	return timeline;
}

static void close_merge(struct merge *merge, size_t feed_count)
{
	for (size_t i = 0; merge->feeds && i < feed_count; i++)
		feed_close(&merge->feeds[i]);
	codec_state_free(&merge->codec);
	free(merge->feeds);
	free(merge->heap);
	free(merge);
}

void timeline_close(struct timeline *timeline)
{
	if (!timeline)
		return;
	if (timeline->merge)
		close_merge(timeline->merge, timeline->streams.count);
	machines_free(&timeline->machines);
	array_for_each(source, &timeline->sources) {
		time_shift_free(source->time_shift);
		clock_model_free(source->model);
		if (source->calibration)
			calibration_free(source->calibration);
		free(source->calibration);
		trace_file_close(source->file);
	}
	array_free(&timeline->sources);
	array_free(&timeline->tracks);
	array_free(&timeline->streams);
	free(timeline);
}

int timeline_check(const struct timeline *timeline)
{
	array_for_each(source, &timeline->sources)
		TRY(trace_file_check(source->file));
	return 0;
}
