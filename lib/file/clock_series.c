// SPDX-License-Identifier: LGPL-2.1-or-later
#include "file/clock_series.h"

#include "base/cursor.h"
#include "base/parse.h"

#define SAMPLE_SIZE 32

static void encode_series(struct buffer *out, const struct clock_series *series)
{
	const struct clock_traits *traits = &series->traits;

	buffer_add_string(out, clock_name(traits->clock));
	buffer_add_string(out, clock_name(traits->reference));
	buffer_add_uint(out, series->cpu, 4);
	buffer_add_uint(out, traits->method, 1);
	buffer_add_uint(out, clock_traits_flags(traits), 1);
	buffer_add_uint(out, traits->wander_ppb, 4);
	buffer_add_uint(out, traits->jitter_ns, 4);
	buffer_add_uint(out, traits->scale.mult, 4);
	buffer_add_uint(out, traits->scale.shift, 4);
	buffer_add_uint(out, series->taken, 8);
	buffer_add_uint(out, series->samples.count, 4);
	array_for_each(sample, &series->samples) {
		buffer_add_uint(out, sample->reference, 8);
		buffer_add_uint(out, sample->value, 8);
		buffer_add_uint(out, sample->error_ns, 4);
		buffer_add_uint(out, sample->thinned_error_ns, 4);
		buffer_add_uint(out, sample->gap_ns, 8);
	}
	array_for_each(sample, &series->samples)
		buffer_add_uint(out, sample->evidence, 1);
}

static struct trace_instance *home_of(struct trace_header *header, enum clock_id clock)
{
	array_for_each(instance, &header->instances) {
		if (clock_find(instance->clock) == clock)
			return instance;
	}
	return &header->instances.items[0];
}

int extension_add_calibration(struct trace_header *header, const struct calibration *calibration)
{
	array_for_each(series, &calibration->series) {
		AUTO_BUFFER data = { .big_endian = header->big_endian };

		encode_series(&data, series);
		TRY(options_add_buffer(&home_of(header, series->traits.clock)->options,
				       OPTION_CLOCK_SERIES, &data));
	}
	return 0;
}

static void decode_series_header(struct cursor *cursor, struct clock_series *series)
{
	struct clock_traits *traits = &series->traits;

	traits->clock = clock_find(cursor_string(cursor));
	traits->reference = clock_find(cursor_string(cursor));
	series->cpu = cursor_uint(cursor, 4);
	traits->method = cursor_uint(cursor, 1);
	clock_traits_set_flags(traits, cursor_uint(cursor, 1));
	traits->wander_ppb = cursor_uint(cursor, 4);
	traits->jitter_ns = cursor_uint(cursor, 4);
	traits->scale.mult = cursor_uint(cursor, 4);
	traits->scale.shift = cursor_uint(cursor, 4);
	series->taken = cursor_uint(cursor, 8);
}

int extension_decode_series(struct span option, bool big_endian, struct clock_series *series)
{
	struct cursor cursor = cursor_over(option, big_endian);

	decode_series_header(&cursor, series);
	for (uint32_t left = cursor_count(&cursor, SAMPLE_SIZE); left; left--) {
		struct clock_sample sample = { .reference = cursor_uint(&cursor, 8) };

		sample.value = cursor_uint(&cursor, 8);
		sample.error_ns = cursor_uint(&cursor, 4);
		sample.thinned_error_ns = cursor_uint(&cursor, 4);
		sample.gap_ns = cursor_uint(&cursor, 8);
		if (series->samples.count &&
		    sample.reference <= array_last(&series->samples)->reference)
			return fail(EBADMSG, "clock samples are out of order");
		TRY(array_append(&series->samples, sample));
	}
	if (cursor_left(&cursor)) {
		array_for_each(sample, &series->samples)
			sample->evidence = cursor_uint(&cursor, 1) & EVIDENCE_BITS;
	}
	if (cursor.overrun || !series->samples.count || series->cpu >= CPU_LIMIT ||
	    series->traits.scale.shift > 63)
		return fail(EBADMSG, "a series of clock samples is malformed");
	return 0;
}

static int gather_series(const struct trace_option *option, bool big_endian,
			 struct calibration *calibration)
{
	struct clock_series series = {};
	int status = extension_decode_series(option_span(option), big_endian, &series);

	/* A later release may know more clocks than this one. */
	if (status == 0 && clock_traits_valid(&series.traits)) {
		status = array_append(&calibration->series, series);
		if (status == 0)
			return 0;
	}
	array_free(&series.samples);
	return status;
}

int extension_get_calibration(const struct trace_header *header, struct calibration *calibration)
{
	array_for_each(instance, &header->instances) {
		array_for_each(option, &instance->options.all) {
			if (option->id == OPTION_CLOCK_SERIES)
				TRY(gather_series(option, header->big_endian, calibration));
		}
	}
	return 0;
}
