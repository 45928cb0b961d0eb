// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/companion_times.h"

#include <math.h>

#include "file/clock_series.h"
#include "file/extension.h"
#include "file/guest_options.h"
#include "file/identity.h"

#define LEAST_STEPS 4096
#define MOST_STEPS (1 << 20)
/* How far the straight lines of a TIME_SHIFT may be from the conversion. */
#define TOLERANCE_TICKS 200
/* trace-cmd multiplies a pair's length by its change of offset, in 64 signed bits. */
#define PRODUCT_LIMIT 0x1p62L

struct models {
	struct calibration far_samples, near_samples;
	struct clock_model *far, *near;
	struct link_model *link;
};

static void models_free(struct models *models)
{
	link_model_free(models->link);
	clock_model_free(models->far);
	clock_model_free(models->near);
	calibration_free(&models->far_samples);
	calibration_free(&models->near_samples);
}

static int models_build(struct models *models, const struct companion_times *times,
			const struct trace_header *header)
{
	/* A reader reports a peer's malformed samples as damage. */
	if (extension_get_calibration(header, &models->far_samples) < 0)
		calibration_free(&models->far_samples);
	TRY(extension_get_calibration(times->controller, &models->near_samples));
	models->far = clock_model_build(&models->far_samples);
	models->near = clock_model_build(&models->near_samples);
	models->link = link_model_build(times->link);
	return models->far && models->near && models->link ? 0 : error_code();
}

/* Widens @range by the events of the page at ->position. */
static int add_page(struct time_range *range, struct spool_reader *reader,
		    const struct page_layout *layout)
{
	AUTO_FREE uint8_t *page = allocate(1, layout->size);
	ssize_t got = page ? spool_reader_read(reader, page, layout->size) : -ENOMEM;
	struct page_reader events;
	struct page_event event;

	if (got <= 0 || page_open(&events, page, layout) < 0)
		return (int)MIN(got, 0);
	while (page_next(&events, &event) > 0) {
		range->first = MIN(range->first, event.time);
		range->last = MAX(range->last, event.time);
	}
	return 0;
}

/* The raw times of an instance's events. ->first is the greater if it has none. */
static int find_range(const struct companion_times *times, size_t index, struct time_range *range)
{
	const struct trace_header *header = &times->description->header;
	struct page_layout layout =
		instance_layout(times->description, &header->instances.items[index]);

	*range = (struct time_range){ .first = UINT64_MAX };
	for (uint32_t cpu = 0; cpu < header->cpu_count; cpu++) {
		AUTO_SPOOL_READER reader = {};

		TRY(spool_reader_open(&reader, times->spool, index, (int)cpu, layout.size));
		TRY(add_page(range, &reader, &layout));
		reader.position = spool_reader_size(&reader) - MIN(reader.position, layout.size);
		TRY(add_page(range, &reader, &layout));
	}
	return 0;
}

static int find_extra_bound(const struct companion_times *times, const struct link_path *path,
			    const struct trace_header *header)
{
	struct clock_conversion conversion;
	struct time_range range;
	uint64_t extra = 0;

	array_for_each(instance, &header->instances) {
		TRY(find_range(times, instance - header->instances.items, &range));
		if (range.first <= range.last &&
		    link_conversion_init(&conversion, path, clock_find(instance->clock), 0,
					 CLK_MONO) == 0)
			extra = MAX(extra, clock_conversion_excess(&conversion, range.last));
	}
	times->link->extra_bound_ns = extra;
	return 0;
}

struct shift_point {
	uint64_t time, on_host;
};

/* How much the offset grows from one to the other. */
static long double offset_change(struct shift_point from, struct shift_point to)
{
	return reading_difference(to.on_host, from.on_host) - (long double)(to.time - from.time);
}

static bool overflows(long double length, long double change)
{
	return length * fabsl(change) > PRODUCT_LIMIT;
}

static struct shift_point point_at(struct clock_conversion *conversion, uint64_t time)
{
	return (struct shift_point){ .time = time, .on_host = clock_convert(conversion, time) };
}

static uint64_t choose_step(struct clock_conversion conversion, struct time_range range)
{
	struct shift_point first = point_at(&conversion, range.first);
	long double change = offset_change(first, point_at(&conversion, range.last));
	uint64_t length = range.last - range.first, steps = LEAST_STEPS;

	while (steps < MOST_STEPS && overflows(2.0L * length / steps, 2 * change / steps))
		steps *= 2;
	return length / steps + 1;
}

/* Keeps a point only where no straight line from the one before passes all those between. */
static int sample_cpu(struct shift_samples *samples, struct clock_conversion *conversion,
		      uint32_t cpu, struct time_range range)
{
	uint64_t step = choose_step(*conversion, range);
	struct shift_point kept = point_at(conversion, range.first), last = kept;
	long double least = -INFINITY, most = INFINITY;

	TRY(shift_samples_add(samples, cpu, kept.time, kept.on_host));
	while (last.time < range.last) {
		struct shift_point next =
			point_at(conversion, last.time + MIN(step, range.last - last.time));
		long double length = next.time - kept.time, change = offset_change(kept, next);

		if (last.time > kept.time && (change < least * length || change > most * length ||
					      overflows(length, change))) {
			TRY(shift_samples_add(samples, cpu, last.time, last.on_host));
			kept = last;
			least = -INFINITY;
			most = INFINITY;
			continue;
		}
		least = fmaxl(least, (change - TOLERANCE_TICKS) / length);
		most = fminl(most, (change + TOLERANCE_TICKS) / length);
		last = next;
	}
	return last.time > kept.time ? shift_samples_add(samples, cpu, last.time, last.on_host) : 0;
}

/* Stock readers apply the file's option after the shift. Ours let an instance's own replace it. */
static int take_controllers_option(struct trace_header *header,
				   const struct trace_header *controller, uint16_t id)
{
	static const uint8_t no_scale[16];
	const struct trace_option *wanted = options_find(&controller->options, id);
	const struct trace_option *own = options_find(&header->options, id);
	struct span nothing = id == OPTION_TSC2NSEC ? (struct span){ no_scale, sizeof(no_scale) }
						    : (struct span){ (const uint8_t *)"0", 2 };

	array_for_each(instance, &header->instances) {
		if ((wanted || own) && !options_find(&instance->options, id))
			TRY(options_add(&instance->options, id, own ? option_span(own) : nothing));
	}
	options_remove(&header->options, id);
	if (!wanted || id != OPTION_TSC2NSEC)
		return wanted ? options_add(&header->options, id, option_span(wanted)) : 0;
	return extension_add_tsc2nsec(
		header, &header->options,
		extension_get_tsc2nsec(controller, controller->instances.items));
}

static int add_time_shift(const struct companion_times *times, const struct link_path *path,
			  struct trace_header *header)
{
	enum clock_id from = clock_find(header->instances.items->clock);
	enum clock_id to = clock_find(times->controller->instances.items->clock);
	AUTO_SHIFT_SAMPLES samples = { .interpolate = true };
	struct clock_conversion conversion;
	struct time_range range;

	TRY(find_range(times, 0, &range));
	for (uint32_t cpu = 0; cpu < header->cpu_count; cpu++) {
		if (to == CLK_UNKNOWN || link_conversion_init(&conversion, path, from, cpu, to) < 0)
			return 0;
		TRY(range.first <= range.last ? sample_cpu(&samples, &conversion, cpu, range)
					      : shift_samples_add(&samples, cpu, 0, 0));
	}
	TRY(take_controllers_option(header, times->controller, OPTION_TSC2NSEC));
	TRY(take_controllers_option(header, times->controller, OPTION_DATE));
	TRY(take_controllers_option(header, times->controller, OPTION_OFFSET));
	return header_set_time_shift(header, header_trace_id(times->controller), &samples);
}

int companion_times_add(const struct companion_times *times, struct trace_header *header)
{
	CLEANUP(models_free) struct models models = {};

	TRY(models_build(&models, times, header));
	struct link_path path = { .far = models.far, .link = models.link, .near = models.near };

	if (times->was_cut)
		TRY(find_extra_bound(times, &path, header));
	return add_time_shift(times, &path, header);
}
