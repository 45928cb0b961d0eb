// SPDX-License-Identifier: LGPL-2.1-or-later
#include "timeline/choice.h"

#include "file/extension.h"
#include "timeline/times.h"

static const struct trace_header *header_of(const struct track *track)
{
	return &track->source->file->header;
}

static bool has_tsc2nsec(const struct track *track)
{
	return extension_get_tsc2nsec(header_of(track), track->instance).mult;
}

bool timeline_spans_boots(const struct timeline *timeline)
{
	const char *first = NULL;

	array_for_each(source, &timeline->sources) {
		const char *id = source->controller || source->time_shift ? NULL : source->boot_id;

		if (first && id && !streq(first, id))
			return true;
		first = first ? first : id;
	}
	return false;
}

static bool same_clock(const struct track *a, const struct track *b)
{
	if (has_tsc2nsec(a) != has_tsc2nsec(b))
		return false;
	return a->clock == b->clock &&
	       (a->clock != CLK_UNKNOWN || streq(a->instance->clock, b->instance->clock));
}

/* Whether its times are on another machine's clock than the one that they will be shown on. */
static bool is_across_link(const struct source *source)
{
	return source->controller && !source->link->clocks.is_converted;
}

/* The first track that counts, if all that count are on its clock. A guest's is on its host's. */
static const struct track *sole_clock(const struct timeline *timeline)
{
	const struct track *first = NULL;

	array_for_each(track, &timeline->tracks) {
		if (is_across_link(track->source))
			return NULL;
		if (!track->recorded || track->source->time_shift)
			continue;
		if (first && !same_clock(first, track))
			return NULL;
		first = first ? first : track;
	}
	return first ? first : &timeline->tracks.items[0];
}

/* A machine that nobody has told about leap seconds keeps tai equal to realtime. */
static bool knows_tai(const struct source *source)
{
	const struct clock_map *map = clock_model_map(source->model, CLK_TAI);
	struct clock_conversion conversion;

	if (!map || clock_conversion_init(&conversion, source->model, CLK_TAI, 0, CLK_REALTIME) < 0)
		return false;
	uint64_t tai = map->knots.items[0].on[AXIS_VALUE];

	return tai > clock_convert(&conversion, tai) + NS_PER_SEC / 2;
}

static enum clock_id clock_for_several(const struct timeline *timeline, bool no_date)
{
	bool dated = false, all_know_tai = true;

	array_for_each(track, &timeline->tracks)
		dated |=
			!no_date && instance_option(header_of(track), track->instance, OPTION_DATE);
	array_for_each(source, &timeline->sources)
		all_know_tai &= knows_tai(source_keeping_time(source));
	if (dated)
		return CLK_REALTIME;
	if (!timeline_spans_boots(timeline))
		return CLK_MONO;
	return all_know_tai ? CLK_TAI : CLK_REALTIME;
}

typedef uint64_t (*cpu_bound)(const struct track *track, uint32_t cpu, enum clock_id clock);

/* A CPU without events does not count: it may have been offline, and so never sampled. */
static uint64_t widest_bound(const struct track *track, enum clock_id clock, cpu_bound bound_of)
{
	const struct clock_series *main =
		calibration_main_series(track->source->calibration, track->clock);
	uint64_t widest = bound_of(track, main ? main->cpu : 0, clock);

	array_for_each(data, &track->instance->cpus) {
		if (data->size)
			widest = MAX(widest, bound_of(track, data->cpu, clock));
	}
	return widest;
}

static uint64_t converted_bound(const struct track *track, uint32_t cpu, enum clock_id clock)
{
	struct clock_conversion conversion;

	if (source_conversion_init(&conversion, track->source, track->clock, cpu, clock))
		return BOUND_UNKNOWN;
	return conversion.bound_ns;
}

static uint64_t unconverted_bound(const struct track *track, uint32_t cpu, enum clock_id clock)
{
	return clock_model_own_bound(track->source->model, clock, cpu);
}

static bool can_convert(const struct track *track, enum clock_id clock)
{
	struct clock_conversion conversion;

	if (track->instance->is_text || track->source->time_shift ||
	    (clock == CLK_TSC && !timeline_tsc_scale(track).mult))
		return false;
	return source_conversion_init(&conversion, track->source, track->clock, 0, clock) == 0;
}

static void convert_tracks(struct timeline *timeline, enum clock_id clock)
{
	timeline->clock = CLK_UNKNOWN;
	array_for_each(track, &timeline->tracks) {
		track->converted = can_convert(track, clock);
		track->bound_ns = track->converted ? widest_bound(track, clock, converted_bound)
						   : BOUND_UNKNOWN;
		if (track->converted && (track->recorded || timeline->tracks.count == 1))
			timeline->clock = clock;
	}
	array_for_each(track, &timeline->tracks)
		track->converted &= timeline->clock == clock;
}

static int use_named_clock(struct timeline *timeline, const char *name)
{
	enum clock_id clock;

	TRY(timeline_clock_parse(name, &clock));
	if (timeline_spans_boots(timeline) && clock != CLK_TAI && clock != CLK_REALTIME)
		return fail(
			ENOLINK,
			"the files come from different boots, which share no %s; use --timeline tai or realtime",
			name);
	convert_tracks(timeline, clock);
	array_for_each(track, &timeline->tracks) {
		if (track->selected && track->recorded && !track->converted)
			return fail(
				ENOLINK,
				"%s: nothing relates instance %s (on %s) to %s; leave out --timeline, or record it with ticktrace",
				track->source->file->path, instance_label(track->instance),
				*track->instance->clock ? track->instance->clock
							: "an unnamed clock",
				name);
	}
	timeline->clock = clock;
	return 0;
}

/* The times are shown as they are, so any skew between CPUs is left in them. */
static void keep_clock(struct timeline *timeline, enum clock_id clock)
{
	/* Clocks of one name are one clock only within a machine. */
	bool one_boot = true;

	array_for_each(source, &timeline->sources)
		one_boot &= source_keeping_time(source)->machine ==
			    source_keeping_time(timeline->sources.items)->machine;
	timeline->clock = clock;
	array_for_each(track, &timeline->tracks) {
		/* trace-cmd does not say how well it matched a guest's clock to its host's. */
		bool known = one_boot && !track->source->time_shift &&
			     !file_is_mislabelled(track->source->file);

		track->bound_ns = known ? widest_bound(track, track->clock, unconverted_bound)
					: BOUND_UNKNOWN;
	}
}

static int finish_track(struct track *track, const struct timeline_input *input)
{
	struct time_origin origin = extension_get_origin(header_of(track), track->instance);

	if (track->converted && input->ts2secs_hz)
		return fail(
			EINVAL,
			"--ts2secs does not apply to %s, whose clocks are converted by their own calibration",
			input->path);
	track->bound_ns = bound_add(track->bound_ns, origin.bound_ns);
	track->in_ns = track->converted || clock_counts_ns(track->clock) ||
		       !*track->instance->clock || has_tsc2nsec(track) || input->ts2secs_hz;
	return 0;
}

int timeline_choose_clock(struct timeline *timeline, const struct timeline_options *options)
{
	const struct track *sole = timeline_spans_boots(timeline) ? NULL : sole_clock(timeline);

	if (options->clock)
		TRY(use_named_clock(timeline, options->clock));
	else if (sole)
		keep_clock(timeline, sole->clock);
	else
		convert_tracks(timeline, clock_for_several(timeline, options->no_date));
	array_for_each(track, &timeline->tracks)
		TRY(finish_track(track, &options->inputs.items[track->source->input]));
	return 0;
}
