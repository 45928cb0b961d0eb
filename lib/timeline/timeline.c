// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opens the files, and lists their instances and CPUs. */
#include "timeline/timeline.h"

#include "base/nearest.h"
#include "file/extension.h"
#include "timeline/choice.h"
#include "timeline/merge.h"

static int open_source(struct timeline *timeline, const char *path)
{
	struct source *source = array_push(&timeline->sources);

	if (!source)
		return -ENOMEM;
	source->index = timeline->sources.count - 1;
	source->file = trace_file_open(path);
	source->calibration = source->file ? allocate(1, sizeof(*source->calibration)) : NULL;
	if (!source->calibration)
		return error_code();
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

static bool is_wanted(const struct timeline_options *options, const struct track *track,
		      const struct cpu_data *data)
{
	return track->selected && !track->instance->is_text && data->size &&
	       (!options->cpus || cpu_set_has(options->cpus, data->cpu));
}

static int list_streams(struct timeline *timeline, const struct timeline_options *options)
{
	array_for_each(track, &timeline->tracks) {
		array_for_each(data, &track->instance->cpus) {
			if (is_wanted(options, track, data))
				TRY(array_append(&timeline->streams,
						 ((struct stream){ timeline->streams.count, track,
								   data->cpu })));
		}
	}
	return 0;
}

static int open_feeds(struct timeline *timeline, const struct timeline_options *options,
		      struct track *track, size_t *index)
{
	struct merge *merge = timeline->merge;
	uint64_t excess = 0;

	array_for_each(data, &track->instance->cpus) {
		if (!is_wanted(options, track, data))
			continue;
		struct feed *feed = &merge->feeds[*index];
		const struct clock_conversion *conversion = &feed->times.conversion;

		TRY(feed_open(feed, timeline, options, &timeline->streams.items[(*index)++], data,
			      &merge->codec));
		/* extract may find events from before the first sample. */
		if (!feed->ended)
			excess = MAX(excess,
				     clock_conversion_excess(conversion, feed->record.raw_ts));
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
		TRY(open_source(timeline, input->path));
	array_for_each(source, &timeline->sources) {
		load_time_shift(source);
		array_for_each(instance, &source->file->header.instances)
			TRY(add_track(timeline, options, source, instance));
	}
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
